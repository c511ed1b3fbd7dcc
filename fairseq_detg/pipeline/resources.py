"""What a sweep's jobs ask of Slurm, or of submitit's local launcher."""

import math
from collections.abc import Sequence
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig

from fairseq_detg.pipeline.settings.schema import RunConfig

_MINUTES = 24 * 60
_REQUEUES = 30  # a run that timed out goes on from its stages and checkpoints
_CPUS = 8  # for threads=0, which uses as many as the job gets
_OTHER_GB = 8  # for what memory_gb does not cover: the parser, the language model and torch

# Slurm refuses a job that asks for the same resource in two ways.
_OTHER_WAYS = {
    "gpus_per_node": ("gres", "gpus", "gpus_per_task"),
    "cpus_per_task": ("cpus_per_gpu",),
    "mem_gb": ("mem", "mem_per_cpu", "mem_per_gpu"),
}


def launcher_resources(launcher: DictConfig, configs: Sequence[RunConfig]) -> dict[str, Any]:
    """Enough for the largest variant, since all jobs ask alike. The user's own values stay."""
    if "submitit" not in launcher._target_:
        return {}
    wanted = {
        "gpus_per_node": max(map(_gpus, configs)) or None,
        "cpus_per_task": max(config.threads or _CPUS for config in configs),
        "mem_gb": math.ceil(max(config.memory_gb for config in configs)) + _OTHER_GB,
        "timeout_min": _MINUTES,
        "max_num_timeout": _REQUEUES,
    }
    stock = ConfigStore.instance().load("hydra/launcher/submitit_slurm.yaml").node
    extra = [key.replace("-", "_") for key in launcher.get("additional_parameters", {})]

    def is_given(key: str) -> bool:
        return key in extra or (key in launcher and launcher[key] != stock[key])

    return {
        key: value
        for key, value in wanted.items()
        if key in launcher and not any(map(is_given, (key, *_OTHER_WAYS.get(key, ()))))
    }


def _gpus(config: RunConfig) -> int:
    return config.gpus if config.gpus >= 0 else int(bool(config.system.scorers))
