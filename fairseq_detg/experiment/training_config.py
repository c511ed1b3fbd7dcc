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


def on_gpus(config: dict[str, Any], wanted: int) -> dict[str, Any]:
    """In mixed precision; -1 is all of them. They share each batch, so the schedule stays."""
    import torch

    present = torch.cuda.device_count()
    if wanted > present:
        raise DetgError(f"gpus={wanted}, but torch finds {present}")
    count, placed = present if wanted < 0 else wanted, copy.deepcopy(config)
    placed["common"] = {"cpu": not count, "amp": bool(count), **config["common"]}
    placed["distributed_training"] = {
        "distributed_world_size": max(count, 1),
        "ddp_backend": "legacy_ddp",  # it copes with parameters that a batch does not use
        **config.get("distributed_training", {}),
    }
    size = "max_tokens" if config["dataset"].get("max_tokens") else "batch_size"
    placed["dataset"][size] = math.ceil(config["dataset"][size] / max(count, 1))
    return placed
