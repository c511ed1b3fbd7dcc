"""The prefix scorer's loss: the negative log likelihoods of all that it predicts."""

from typing import Any

import torch
from fairseq.criterions import FairseqCriterion
from fairseq.logging import metrics
from torch import Tensor

from fairseq_detg.models.prefix import Prefix

_WEIGHTS = {
    "word": 1,
    "linked_word": 0.5,
    "link": 0.5,
    "translation": 0.3,
    "order": 0.2,  # there are several pairs for each word
    "fertility": 0.3,
}


class PrefixNll(FairseqCriterion):
    def forward(
        self, model: Prefix, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        losses, words = model(sample), sample["ntokens"]
        loss = torch.stack([_WEIGHTS[name] * each for name, each in losses.items()]).sum()
        log = {"loss": loss.detach(), "sample_size": words, "ntokens": words}
        log["nsentences"] = sample["nsentences"]
        return loss, words, log | {name: each.detach() for name, each in losses.items()}

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        if words := sum(log["sample_size"] for log in logging_outputs):
            for name in ("loss", *_WEIGHTS):
                total = sum(log[name] for log in logging_outputs)
                metrics.log_scalar(name, total / words, words, round=3)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
