"""The prefix scorer's loss: the negative log likelihoods of all that it predicts."""

from typing import Any

import torch
from fairseq.criterions import FairseqCriterion
from fairseq.logging import metrics
from torch import Tensor

from fairseq_detg.decoder.scorers.prefix_inputs import View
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
        # Ranks sum their logs, so each must have the same keys and types.
        is_forward = sample["view"] == View.FORWARD
        log |= {name: losses.get(name, loss).detach() * is_forward for name in _WEIGHTS}
        log["channel"] = losses["word"].detach() * (not is_forward)
        log["forward_words"], log["channel_words"] = words * is_forward, words * (not is_forward)
        return loss, words, log

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        def log_mean(name: str, key: str, count_key: str) -> None:
            total, count = (sum(log[k] for log in logging_outputs) for k in (key, count_key))
            if count:
                metrics.log_scalar(name, total / count, count, round=3)

        log_mean("loss", "loss", "sample_size")
        for name in _WEIGHTS:
            log_mean(name, name, "forward_words")
        log_mean("channel", "channel", "channel_words")

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
