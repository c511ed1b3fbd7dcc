"""Finds a bad setting in a scorer's fairseq config before any time is spent."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from fairseq import optim
from fairseq.criterions import CRITERION_REGISTRY
from fairseq.dataclass.configs import FairseqConfig
from fairseq.dataclass.initialize import add_defaults
from fairseq.optim.lr_scheduler import LR_SCHEDULER_REGISTRY, build_lr_scheduler
from fairseq.tasks import TASK_REGISTRY
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

import fairseq_detg.plugin  # noqa: F401
from fairseq_detg.errors import DetgError
from fairseq_detg.models.architectures import build_scorer
from fairseq_detg.text.vocabulary import Vocabularies, Vocabulary

_REGISTRIES = {
    "task": TASK_REGISTRY,
    "criterion": CRITERION_REGISTRY,
    "optimizer": optim.OPTIMIZER_REGISTRY,
    "lr_scheduler": LR_SCHEDULER_REGISTRY,
}


def check_config(config: dict[str, Any]) -> None:
    """Composes the config as fairseq will, and builds the model and optimiser on a toy corpus."""
    try:
        _rehearse(config)
    except OmegaConfBaseException as error:
        cause = str(error).splitlines()[0]
        raise DetgError(f"{error.full_key}: {cause}" if error.full_key else cause) from error
    except (ValueError, TypeError, AssertionError, AttributeError, RuntimeError) as error:
        raise DetgError(str(error)) from error


def _rehearse(config: dict[str, Any]) -> None:
    for section, known in _REGISTRIES.items():
        if (name := config[section].get("_name")) not in known:
            raise DetgError(f"{section}._name is {name!r}, and must be one of: {', '.join(known)}")
    if not isinstance(config["optimization"].get("lr", []), list):
        raise DetgError("optimization.lr must be a list, as in lr=[0.001]")
    cfg = OmegaConf.structured(FairseqConfig)
    for section, settings in config.items():
        if not isinstance(settings, dict):
            raise DetgError(f"{section} must be a group of settings")
        for key, value in settings.items():
            OmegaConf.update(cfg, f"{section}.{key}", value)
    add_defaults(cfg)
    if max(cfg.dataset.max_tokens or 0, cfg.dataset.batch_size or 0) < 1:
        raise DetgError("dataset.max_tokens or dataset.batch_size must be at least 1")
    ends = cfg.optimization.max_epoch, cfg.optimization.max_update
    if min(ends) < 0:
        raise DetgError("optimization.max_epoch and max_update cannot be negative")
    if cfg.checkpoint.no_save or cfg.dataset.disable_validation:
        raise DetgError("training must validate and save, since the best checkpoint is kept")

    words = Vocabulary(["a", "b"], np.array([2, 2]))
    model = build_scorer(cfg.model, Vocabularies(*[words] * 5), from_checkpoint=False)
    TASK_REGISTRY[cfg.task._name].check_model(model)
    CRITERION_REGISTRY[cfg.criterion._name].build_criterion(cfg.criterion, SimpleNamespace())
    optimizer = optim.build_optimizer(cfg.optimizer, list(model.parameters()))
    build_lr_scheduler(cfg.lr_scheduler, optimizer).step_update(0)
