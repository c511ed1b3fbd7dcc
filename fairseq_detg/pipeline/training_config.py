"""Fits a scorer's fairseq config to the corpus and the machine."""

import copy
import math
from typing import Any

from fairseq_detg.errors import DetgError
from fairseq_detg.pipeline.training_plan import needs_plan, plan_training, with_stand_ins

_MIN_BATCH = 64
_MIN_BATCHES_PER_EPOCH = 200
_DECAY_POWER = 0.75  # with 1, a short schedule would decay the weights as much as a long one
_MAX_RATE_FACTORS = {"joint_lm": 4}  # by task; DETG's rate is the best for a small corpus too


def fit_training(
    config: dict[str, Any], examples: int, gpus: int, minutes: float = 0
) -> dict[str, Any]:
    """The whole config for a corpus of this size. `gpus` is how many were asked for."""
    if needs_plan(config):
        config = plan_training(config, examples, count_gpus(gpus) > 0, minutes)
    fitted = fit_schedule(config, examples)
    if not minutes:
        return fitted
    fitted["optimization"]["lr"] = config["optimization"]["lr"]  # the schedule may be a long one
    return _by_the_clock(fitted, minutes)


def fit_schedule(config: dict[str, Any], examples: int) -> dict[str, Any]:
    """A small corpus needs smaller batches and larger steps, and ends before `max_update`."""
    fitted = copy.deepcopy(config)
    dataset, optimization = fitted["dataset"], fitted["optimization"]
    size = "max_tokens" if dataset.get("max_tokens") else "batch_size"
    if not needs_plan(config):  # a plan has chosen its batches
        dataset[size] = min(dataset[size], max(_MIN_BATCH, examples // _MIN_BATCHES_PER_EPOCH))
    per_update = dataset[size] * optimization.get("update_freq", [1])[0]
    updates = optimization["max_epoch"] * math.ceil(examples / per_update)
    if 0 < updates < optimization["max_update"]:
        if fitted["optimizer"]["_name"] == "muon" and not needs_plan(config):
            _enlarge_steps(fitted, optimization["max_update"] / updates)
        optimization["max_update"] = updates
    schedule = fitted["lr_scheduler"]
    if "total_num_update" in schedule and optimization["max_update"]:
        schedule["total_num_update"] = optimization["max_update"]
        schedule["warmup_updates"] = min(
            schedule["warmup_updates"], optimization["max_update"] // 2
        )
    return fitted


def _enlarge_steps(config: dict[str, Any], times_shorter: float) -> None:
    """Muon's steps have a fixed size, so weights grow with the square root of their number.

    The rate that suits a short schedule would saturate every tanh in a long one.
    """
    factor = min(times_shorter**0.5, _MAX_RATE_FACTORS.get(config["task"]["_name"], 1))
    config["optimization"]["lr"] = [rate * factor for rate in config["optimization"]["lr"]]
    for key in config["optimizer"].keys() & {"weight_decay", "embedding_decay"}:
        config["optimizer"][key] *= times_shorter**_DECAY_POWER / factor  # the rate scales it too


def _by_the_clock(config: dict[str, Any], minutes: float) -> dict[str, Any]:
    ends = {"max_epoch": 0, "max_update": 0, "stop_time_hours": minutes / 60}
    schedule = config["lr_scheduler"]
    if "total_num_update" in schedule:
        schedule = {"_name": "timed_decay", "warmup_updates": schedule["warmup_updates"]}
    return {**config, "optimization": config["optimization"] | ends, "lr_scheduler": schedule}


def check_training(config: dict[str, Any], gpus: int) -> None:
    """Refuses a config that fairseq would, and more GPUs than there are."""
    from fairseq_detg.pipeline.training_check import check_config  # imports fairseq

    try:
        check_config(with_stand_ins(config) if needs_plan(config) else config)
    except DetgError as error:
        raise DetgError(f"bad setting for {config['model']['_name']}: {error}") from error
    count_gpus(gpus)


def count_gpus(wanted: int) -> int:
    """-1 stands for all that there are."""
    import torch

    present = torch.cuda.device_count()
    if wanted > present:
        raise DetgError(f"gpus={wanted}, but torch finds {present}")
    return present if wanted < 0 else wanted


def on_gpus(config: dict[str, Any], wanted: int) -> dict[str, Any]:
    """In mixed precision. The GPUs share each batch, so training can resume on any number."""
    count = count_gpus(wanted)
    defaults: dict[str, dict[str, Any]] = {
        "common": {"cpu": not count, "amp": bool(count)},
        "distributed_training": {"distributed_world_size": max(count, 1)},
        "task": {"split_batches": True},
    }
    return {**config, **{name: {**own, **config.get(name, {})} for name, own in defaults.items()}}
