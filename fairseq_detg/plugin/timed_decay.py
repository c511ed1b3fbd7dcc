"""A learning rate that falls to zero when `stop_time_hours` is reached."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler
from fairseq.trainer import Trainer
from omegaconf import II

from fairseq_detg.errors import DetgError

_fairseq_step = Trainer.lr_step_update


@dataclass
class TimedDecayConfig(FairseqDataclass):
    warmup_updates: int = field(default=0, metadata={"help": "over which the rate rises"})
    lr: list[float] = II("optimization.lr")
    stop_time_hours: float = II("optimization.stop_time_hours")


class TimedDecay(FairseqLRScheduler):
    def __init__(self, cfg: TimedDecayConfig, optimizer: Any) -> None:
        super().__init__(cfg, optimizer)
        if cfg.stop_time_hours <= 0:
            raise DetgError("timed_decay needs optimization.stop_time_hours")
        self.hours = 0.0

    def step_update(self, num_updates: int) -> float:
        risen = min(1, (1 + num_updates) / (1 + self.cfg.warmup_updates))
        rate: float = self.cfg.lr[0] * risen * max(0, 1 - self.hours / self.cfg.stop_time_hours)
        self.optimizer.set_lr(rate)
        return rate


def apply() -> None:
    Trainer.lr_step_update = _step_by_the_clock


def _step_by_the_clock(self: Any) -> Any:
    """Only the trainer has a clock that all ranks agree on, and that goes on after a restart."""
    if isinstance(self.lr_scheduler, TimedDecay):
        self.lr_scheduler.hours = self.cumulative_training_time() / 3600
    return _fairseq_step(self)
