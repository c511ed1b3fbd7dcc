"""torch's fused Adam, which updates large embeddings in one pass over memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer
from omegaconf import II


@dataclass
class FusedAdamConfig(FairseqDataclass):
    weight_decay: float = field(default=0.0, metadata={"help": "decoupled, as in AdamW"})
    lr: list[float] = II("optimization.lr")


class FusedAdam(FairseqOptimizer):
    def __init__(self, cfg: FusedAdamConfig, params: Iterable[torch.Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {"lr": self.cfg.lr[0], "weight_decay": self.cfg.weight_decay, "betas": (0.9, 0.99)}

    @property
    def supports_flat_params(self) -> bool:
        """`--fp16` keeps all parameters in one tensor, which Adam updates element by element."""
        return True
