from types import SimpleNamespace

import pytest
import torch
from fairseq.trainer import Trainer
from support import SMALL_RUN

from fairseq_detg.models.checkpoints import load_checkpoint
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.pipeline.training_check import check_config
from fairseq_detg.pipeline.training_config import fit_training
from fairseq_detg.pipeline.training_plan import plan_training
from fairseq_detg.plugin.muon import Muon, MuonConfig
from fairseq_detg.plugin.timed_decay import TimedDecay, TimedDecayConfig


def settings(*overrides):
    return load_config(["data=d", "work_dir=w", *overrides]).training_of("prefix")


def words_seen(config):
    optimization = config["optimization"]
    per_update = optimization["update_freq"][0] * config["dataset"]["max_tokens"]
    return optimization["max_update"] * per_update


def test_a_larger_corpus_gets_a_larger_network_and_less_dropout_within_one_budget():
    plans = [fit_training(settings(), 10**power, gpus=0) for power in range(1, 10)]
    sizes, dropouts = ([plan["model"][name] for plan in plans] for name in ("size", "dropout"))
    assert sizes == sorted(sizes) and sizes[0] < sizes[-1]
    assert dropouts == sorted(dropouts, reverse=True) and dropouts[0] > dropouts[-1] == 0
    assert words_seen(plans[-1]) == words_seen(plans[-2]) > words_seen(plans[4])
    for plan in plans[::4]:
        check_config(plan)
        assert plan["lr_scheduler"]["total_num_update"] == plan["optimization"]["max_update"]


def test_a_gpu_trains_a_larger_network_for_longer():
    cpu, gpu = (plan_training(settings(), 5 * 10**6, has_gpu, 0) for has_gpu in (False, True))
    assert gpu["model"]["size"] > cpu["model"]["size"] and words_seen(gpu) > 2 * words_seen(cpu)


def test_what_the_user_sets_is_kept():
    own = settings("prefix.model.size=20", "prefix.optimization.max_epoch=50")
    plan = fit_training(own, 10**7, gpus=0)
    assert plan["model"]["size"] == 20
    assert words_seen(plan) == pytest.approx(50 * 10**7, rel=0.001)


def test_with_minutes_the_rate_falls_with_the_clock():
    config = fit_training(settings(), 10**5, gpus=0, minutes=30)
    ends = [config["optimization"][n] for n in ("max_epoch", "max_update", "stop_time_hours")]
    assert ends == [0, 0, 0.5] and config["lr_scheduler"]["_name"] == "timed_decay"
    optimizer = Muon(MuonConfig(lr=[1.0]), [torch.nn.Parameter(torch.zeros(2))])
    scheduler = TimedDecay(
        TimedDecayConfig(warmup_updates=3, lr=[1], stop_time_hours=0.5), optimizer
    )
    for updates, seconds, rate in ((0, 0, 0.25), (3, 0, 1), (9, 450, 0.75), (10, 2000, 0)):
        trainer = SimpleNamespace(
            lr_scheduler=scheduler,
            get_num_updates=lambda updates=updates: updates,
            cumulative_training_time=lambda seconds=seconds: seconds,
        )
        assert Trainer.lr_step_update(trainer) == optimizer.get_lr() == rate


@pytest.mark.slow
def test_training_stops_when_the_minutes_are_over(tmp_path, detg):
    settings = [*SMALL_RUN, "minutes=0.0001", "tuning.rounds=0"]
    detg("run", f"data={SAMPLE}", f"work_dir={tmp_path}", *settings)
    state = load_checkpoint(tmp_path / "systems/best/prefix.pt")
    assert state["optimizer_history"][-1]["num_updates"] == 1
