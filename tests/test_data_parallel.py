"""Several ranks, started in each way that users start them, with fairseq's defaults."""

import json
import os
import socket
import sys
from types import SimpleNamespace

import pytest
import torch
from test_fairseq_training import RECORD_RANKS, TASKS, hydra_train, parameters, train
from tools import finish_tools

from fairseq_detg.errors import DetgError
from fairseq_detg.models.checkpoints import load_checkpoint
from fairseq_detg.pipeline import training
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.pipeline.training_check import check_config
from fairseq_detg.pipeline.training_config import fit_training, on_gpus
from fairseq_detg.plugin.ranks import Ranks, find_ranks

CASES = {
    **TASKS,
    "pooled": f"{TASKS['tagcnn']} --local-pooling --global-pooling 2",  # its gates go unused
    "muon": f"{TASKS['prefix']} --amp --optimizer muon --lr 0.01",
    "amp": f"{TASKS['bilstm']} --amp --optimizer fused_adam --lr 0.01",
}
ALLOCATION = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "n[1-2]", "SLURM_NNODES": "1"}


@pytest.fixture(autouse=True)
def one_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    (tmp_path / "scontrol").write_text("#!/bin/sh\necho 127.0.0.1\necho 127.0.0.1\n")
    (tmp_path / "scontrol").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def torchrun(rank, port):
    """Two nodes with one process each."""
    places = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port)}
    return {**places, "WORLD_SIZE": "2", "RANK": str(rank), "LOCAL_RANK": "0"}


def srun(task, job, tasks=2):
    """Two nodes."""
    numbers = {"JOB_ID": job, "STEP_ID": 0, "STEP_NUM_TASKS": tasks, "PROCID": task}
    numbers["LOCALID"] = task % (tasks // 2)
    return {"SLURM_STEP_NODELIST": "n[1-2]", **{f"SLURM_{k}": str(n) for k, n in numbers.items()}}


def two_ranks(data, folder, options, task, launcher=torchrun):
    port = free_port()
    ranks = (
        train(data, folder, options, task, environment=launcher(rank, port), prelude=RECORD_RANKS)
        for rank in (0, 1)
    )
    return finish_tools(*ranks)


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_two_ranks_end_with_identical_parameters(data, tmp_path, name):
    options = "--batch-size 1 --max-update 12 --disable-validation --no-save"
    two_ranks(data, tmp_path, options, CASES[name])
    start, first, second = (torch.load(tmp_path / f"rank{n}.pt") for n in ("0-0", "0-12", "1-12"))
    assert torch.equal(first, second)
    assert not torch.equal(first, start)


@pytest.mark.slow
def test_ranks_under_srun_end_as_one_process_does_even_after_resuming(data, tmp_path):
    for updates in (4, 9):
        options = f"--max-tokens 500 --max-update {updates} --save-dir two"
        logs = two_ranks(data, tmp_path, options, TASKS["tagcnn_dep"], srun)
    assert "@ 4 updates" in logs[0]
    one = "--max-tokens 500 --max-update 9 --update-freq 2 --save-dir one"
    finish_tools(train(data, tmp_path, one, TASKS["tagcnn_dep"]))
    torch.testing.assert_close(parameters(tmp_path / "two"), parameters(tmp_path / "one"))


@pytest.mark.slow
def test_more_ranks_resume_at_the_same_place_in_the_epoch(data, tmp_path):
    options = "--batch-size 500 --max-epoch 1 --max-update"  # 11 batches
    finish_tools(train(data, tmp_path, f"{options} 8"))
    two_ranks(data, tmp_path, f"{options} 100", TASKS["detg"])
    state = load_checkpoint(tmp_path / "checkpoints/checkpoint_last.pt")
    assert state["optimizer_history"][-1]["num_updates"] == 8 + 2


@pytest.mark.slow
def test_spawned_ranks_find_a_relative_path_and_share_each_batch(data, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(data)
    for name, value in {**ALLOCATION, "SLURM_NTASKS": "2"}.items():
        monkeypatch.setenv(name, value)

    def run(folder, updates, *more):
        settings = ["+task.split_batches=true", "model.size=16", f"checkpoint.save_dir={folder}"]
        settings.append(f"optimization.max_update={updates}")
        return hydra_train(tmp_path, "joint_lm_published", *settings, *more)

    run("one", 9)
    run("two", 4)
    log = run("two", 9, "distributed_training.distributed_world_size=2")
    assert "@ 4 updates" in log and "training on 2 devices" in log
    torch.testing.assert_close(parameters(tmp_path / "two"), parameters(tmp_path / "one"))


@pytest.mark.parametrize(
    ("variables", "wanted", "gpus", "expected"),
    [
        (ALLOCATION, 2, 2, Ranks(2, 0, range(2), None)),
        ({**ALLOCATION, "SLURM_NTASKS": "2"}, 2, 4, Ranks(2, 0, range(2), None)),
        ({**srun(0, 0), "SLURM_STEP_NUM_TASKS": "1"}, 4, 4, Ranks(4, 0, range(4), None)),
        (srun(1, 0), 4, 4, Ranks(8, 4, range(4), "tcp://127.0.0.1:10000")),
        (srun(3, 0, tasks=4), 2, 2, Ranks(4, 3, range(1, 2), "tcp://127.0.0.1:10000")),
        (srun(3, 0, tasks=4), 1, 1, Ranks(4, 3, range(1), "tcp://127.0.0.1:10000")),
        ({**torchrun(1, 1), **srun(1, 0)}, 4, 4, Ranks(2, 1, range(1), "env://")),
    ],
)
def test_each_rank_gets_a_gpu_of_its_own(monkeypatch, variables, wanted, gpus, expected):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    settings = SimpleNamespace(
        distributed_world_size=wanted,
        distributed_init_method=None,
        distributed_port=-1,
        device_id=0,
    )
    assert find_ranks(settings, gpus) == expected


def test_detg_run_trains_on_the_gpus_that_it_is_given(monkeypatch):
    config = fit_training(load_config(["data=d", "work_dir=w"]).training_of("prefix"), 10**6, 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    for wanted, ranks in ((-1, 4), (2, 2), (0, 1)):
        placed = on_gpus(config, wanted)
        check_config(placed)
        assert placed["distributed_training"] == {"distributed_world_size": ranks}
        assert (placed["common"]["amp"], placed["common"]["cpu"]) == (wanted != 0, wanted == 0)
    with pytest.raises(DetgError, match="gpus=5, but torch finds 4"):
        on_gpus(config, 5)


def test_detg_run_hides_its_launcher_and_resumes_on_other_gpus(tmp_path, monkeypatch, detg):
    started = []

    def start(command, cwd, env, **_):
        settings = json.loads((cwd / "scorer.yaml").read_text())
        started.append((cwd, settings["distributed_training"]["distributed_world_size"], env))
        raise DetgError("stopped")

    monkeypatch.setattr(training, "Popen", start)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    launcher = {**ALLOCATION, **srun(0, 7), **torchrun(0, 1)}
    for name, value in {**launcher, "CUDA_VISIBLE_DEVICES": "0,1,2,3"}.items():
        monkeypatch.setenv(name, value)
    settings = [f"data={SAMPLE}", f"work_dir={tmp_path}", "system=debt_detg", "tuning.rounds=0"]
    for gpus in (2, 3):
        assert "stopped" in detg("run", *settings, f"gpus={gpus}", fails=True)
    folders, sizes, environments = zip(*started, strict=True)
    assert (len(set(folders)), sizes) == (1, (2, 3))
    assert not launcher.keys() & environments[0].keys()
    assert environments[0]["CUDA_VISIBLE_DEVICES"] == "0,1,2,3"
