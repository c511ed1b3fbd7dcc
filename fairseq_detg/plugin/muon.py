"""Muon (Jordan et al. 2024) for the layers' matrices, and RMSProp by rows for everything else.

torch's own Muon always works in bf16, which is 30 times slower on a CPU that lacks it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer
from omegaconf import II
from torch import Tensor

_MOMENTUM = 0.9
_SQUARE_DECAY = 0.99
_NEWTON_SCHULZ_STEPS = 3
# fairseq gives an optimiser no names, so a layer's matrix is told from a table by its shape.
_MIN_LAYER_SIDE, _MAX_ASPECT = 16, 4
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's step, so that its rates carry over
_ROW_STEP_SIZE = 0.4


@dataclass
class MuonConfig(FairseqDataclass):
    weight_decay: float = field(default=0.0, metadata={"help": "decoupled, as in AdamW"})
    embedding_decay: float = field(default=0.0, metadata={"help": "the same, for embeddings"})
    lr: list[float] = II("optimization.lr")


def orthogonalize(matrix: Tensor) -> Tensor:
    """Brings all but the smallest singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    square = matrix @ matrix.T
    # This bounds the largest singular value more tightly than the matrix's own norm.
    bound = square.norm() + 1e-30
    x: Tensor = matrix * bound.rsqrt()
    square = square / bound
    for step in range(_NEWTON_SCHULZ_STEPS):
        square = x @ x.T if step else square
        x = x.addmm(square.addmm(square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class _Muon(torch.optim.Optimizer):
    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is None:
                    continue
                rows, columns = len(parameter), parameter[0].numel()
                is_matrix = min(rows, columns) >= _MIN_LAYER_SIDE
                if is_matrix and rows <= _MAX_ASPECT * columns:
                    parameter.mul_(1 - group["lr"] * group["weight_decay"])
                    self._step_layer(parameter, parameter.grad, group["lr"])
                    continue
                if is_matrix:
                    parameter.mul_(1 - group["lr"] * group["embedding_decay"])
                self._step_rows(parameter, parameter.grad, group["lr"])

    def _step_layer(self, matrix: Tensor, gradient: Tensor, rate: float) -> None:
        state = self.state[matrix]
        if not state:
            state["velocity"] = torch.zeros_like(matrix)
        velocity = state["velocity"].lerp_(gradient, 1 - _MOMENTUM)
        direction = orthogonalize(gradient.lerp(velocity, _MOMENTUM))
        size = _ADAM_STEP_SIZE * matrix.numel() ** 0.5 / (direction.norm() + 1e-10)
        matrix.addcmul_(direction, size, value=-rate)

    def _step_rows(self, table: Tensor, gradient: Tensor, rate: float) -> None:
        """A word that is not in the batch has no step, and each row has one number of state."""
        rows = gradient.view(len(gradient), -1)
        squares = rows.norm(dim=1, keepdim=True).square() / rows.shape[1]
        state = self.state[table]
        state["step"] = state.get("step", 0) + 1
        share = max(1 - _SQUARE_DECAY, 1 / state["step"])
        state["squares"] = state.get("squares", squares).lerp(squares, share)
        table.view_as(rows).addcdiv_(
            rows, state["squares"].sqrt() + 1e-8, value=-rate * _ROW_STEP_SIZE
        )


class Muon(FairseqOptimizer):
    def __init__(self, cfg: MuonConfig, params: Iterable[Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = _Muon(params, self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {
            "lr": self.cfg.lr[0],
            "weight_decay": self.cfg.weight_decay,
            "embedding_decay": self.cfg.embedding_decay,
        }
