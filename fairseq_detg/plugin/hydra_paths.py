"""Makes the paths of `fairseq-hydra-train` independent of the folder that Hydra changes into."""

import hashlib
import json
from pathlib import Path
from typing import Any

from fairseq.dataclass.configs import CheckpointConfig
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import OmegaConf

_INPUTS = ("task.data", "checkpoint.finetune_from_model", "checkpoint.continue_once")
_DEFINING = ("task", "model", "criterion", "optimizer", "lr_scheduler", "optimization", "dataset")
# These may change when training is resumed.
_FREE = ("max_update", "max_epoch", "total_num_update", "stop_time_hours", "num_workers", "tpu")


def anchor_paths(cfg: Any) -> None:
    """A relative path is meant from where the command was typed. Spawned ranks cannot know that."""
    if not HydraConfig.initialized():
        return
    hydra, checkpoint = HydraConfig.get(), cfg.checkpoint
    start = Path(hydra.runtime.cwd)
    for key in _INPUTS:
        if path := OmegaConf.select(cfg, key):
            OmegaConf.update(cfg, key, str(start / path))
    if checkpoint.restore_file != CheckpointConfig.restore_file:
        checkpoint.restore_file = str(start / checkpoint.restore_file)
    # By default each run gets a folder named by the time, where no later run would find it.
    if hydra.mode == RunMode.RUN and "${now:" in str(hydra.run):
        is_named = checkpoint.save_dir != CheckpointConfig.save_dir
        checkpoint.save_dir = str(start / checkpoint.save_dir / ("" if is_named else _name(cfg)))


def _name(cfg: Any) -> str:
    """The same for the same training, so that it resumes, and different for any other."""
    whole: Any = OmegaConf.to_container(cfg)
    sections = [{k: v for k, v in (whole[s] or {}).items() if k not in _FREE} for s in _DEFINING]
    described = json.dumps([cfg.common.seed, sections], sort_keys=True)
    return f"{cfg.model._name}-{hashlib.sha256(described.encode()).hexdigest()[:8]}"
