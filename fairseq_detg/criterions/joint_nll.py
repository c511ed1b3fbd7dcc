"""The joint models' loss: NLL, and a penalty that lets search do without the normaliser."""

import math
from dataclasses import dataclass, field
from typing import Any

from fairseq.criterions import FairseqCriterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_detg.models.joint_lm import JointModel


@dataclass
class JointNllConfig(FairseqDataclass):
    self_normalization: float = field(default=0.1, metadata={"help": "the weight of (log Z)^2"})


class JointNll(FairseqCriterion):
    def __init__(self, task: Any, self_normalization: float) -> None:
        super().__init__(task)
        self.self_normalization = self_normalization

    def forward(
        self, model: JointModel, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        (losses, log_z, others), words = model(sample), sample["target"]
        loss = losses.sum() + self.self_normalization * log_z.square().sum() + sum(others.values())
        log = {
            "loss": loss.detach(),
            **{name: other.detach() for name, other in others.items()},
            "nll": losses.detach().sum(),
            "abs_log_z": log_z.detach().abs().mean() * len(words),
            "sample_size": len(words),
            "ntokens": len(words),
            "nsentences": sample["nsentences"],
        }
        return loss, len(words), log

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        words = sum(log["sample_size"] for log in logging_outputs)
        for name in ("loss", "nll", "abs_log_z", "order", "fertility"):
            if name not in logging_outputs[0]:
                continue
            total = sum(log[name] for log in logging_outputs)
            metrics.log_scalar(name, total / words, words, round=3)
        metrics.log_derived("ppl", lambda meters: round(math.exp(min(meters["nll"].avg, 100)), 2))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
