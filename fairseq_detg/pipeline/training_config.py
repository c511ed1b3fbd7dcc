"""Fits a scorer's fairseq config to the corpus and the machine."""

import copy
import math
from typing import Any

from fairseq_detg.errors import DetgError

_MIN_BATCH = 64
_MIN_BATCHES_PER_EPOCH = 200


def fit_schedule(config: dict[str, Any], examples: int) -> dict[str, Any]:
    """A small corpus needs smaller batches, and its last epoch comes before `max_update`."""
    fitted = copy.deepcopy(config)
    dataset, optimization = fitted["dataset"], fitted["optimization"]
    size = "max_tokens" if dataset.get("max_tokens") else "batch_size"
    dataset[size] = min(dataset[size], max(_MIN_BATCH, examples // _MIN_BATCHES_PER_EPOCH))
    updates = optimization["max_epoch"] * math.ceil(examples / dataset[size])
    if 0 < updates < optimization["max_update"]:
        optimization["max_update"] = updates
    schedule = fitted["lr_scheduler"]
    if "total_num_update" in schedule and optimization["max_update"]:
        schedule["total_num_update"] = optimization["max_update"]
        schedule["warmup_updates"] = min(
            schedule["warmup_updates"], optimization["max_update"] // 2
        )
    return fitted


def check_training(config: dict[str, Any], gpus: int) -> None:
    """Refuses a config that fairseq would, and more GPUs than there are."""
    from fairseq_detg.pipeline.training_check import check_config  # imports fairseq

    try:
        check_config(config)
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
