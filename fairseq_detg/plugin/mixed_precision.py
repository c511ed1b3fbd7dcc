"""Mends fairseq's `--amp`."""

from typing import Any

import torch
from fairseq.optim import AMPOptimizer
from fairseq.trainer import Trainer

_fairseq_init = AMPOptimizer.__init__
_fairseq_build_optimizer = Trainer._build_optimizer


def apply() -> None:
    AMPOptimizer.__init__ = _init_on_any_device
    AMPOptimizer.step = _step
    Trainer._build_optimizer = _build_optimizer


def _init_on_any_device(self: Any, cfg: Any, *args: Any, **kwargs: Any) -> None:
    """fairseq's scaler works only on CUDA."""
    _fairseq_init(self, cfg, *args, **kwargs)
    device = next(self.params).device.type
    interval = cfg.common.amp_scale_window or 2000  # torch's default
    self._grad_scaler = torch.amp.GradScaler(
        device, cfg.common.fp16_init_scale, growth_interval=interval
    )


def _step(self: Any) -> None:
    """Steps the optimiser whose gradients were unscaled.

    fairseq steps its own wrapper, which the scaler takes for another one and unscales again.
    """
    self.scaler.step(self.optimizer)
    self.scaler.update()


def _build_optimizer(self: Any) -> None:
    """Lets training resume with `--amp` turned on or off, as when it moves from a CPU to a GPU.

    The optimiser's state is the same either way, but fairseq compares the names of the classes.
    """
    _fairseq_build_optimizer(self)
    if self._optim_history:
        last, own = self._optim_history[-1], self._optimizer
        inner = type(own.fp32_optimizer if isinstance(own, AMPOptimizer) else own)
        if last["optimizer_name"] in (AMPOptimizer.__name__, inner.__name__):
            last["optimizer_name"] = type(own).__name__
