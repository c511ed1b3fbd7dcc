"""DETG's loss: the NLL of both strings, and a hinge loss each for side and adjacency."""

import math
from collections import Counter
from functools import partial
from typing import Any

from fairseq.criterions import FairseqCriterion
from fairseq.logging import metrics
from torch import Tensor

from fairseq_detg.decoder.scorers.prefix_trie import PADDING
from fairseq_detg.models.detg import Detg

_STRINGS = ("head", "dependent")
_DECISIONS = ("side", "adjacency")
_OUTCOMES = ("true_hits", "true_misses", "false_hits", "false_misses")


class DetgCriterion(FairseqCriterion):
    def forward(
        self, model: Detg, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        output = model(**sample["net_input"])
        log = {"sample_size": sample["nsentences"], "nsentences": sample["nsentences"]}
        parts = []
        for name in _STRINGS:
            losses = getattr(output, f"{name}_losses")
            is_weighed = name == "head" and model.weigh_heads
            parts.append((losses / sample["head_counts"] if is_weighed else losses).sum())
            log[f"{name}_nll"] = losses.detach().sum()
            log[f"{name}_words"] = (sample["net_input"][f"{name}_strings"] != PADDING).sum()
        for name in _DECISIONS:
            probability, truth = getattr(output, name)[sample["usable"]], sample[name]
            parts.append(model.hinge(probability, truth).sum())
            hit = (probability > 0.5) == truth
            counts = (truth & hit, truth & ~hit, ~truth & hit, ~truth & ~hit)
            log.update({f"{name}_{o}": c.sum() for o, c in zip(_OUTCOMES, counts, strict=True)})
        loss = sum(parts[1:], parts[0])
        log.update(loss=loss.detach(), ntokens=log["head_words"] + log["dependent_words"])
        return loss, sample["nsentences"], log

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        totals: Counter[str] = Counter()
        for log in logging_outputs:
            totals.update({name: float(value) for name, value in log.items()})
        edges = totals["sample_size"]
        metrics.log_scalar("loss", totals["loss"] / edges, edges, round=3)
        for name in _STRINGS:
            words = totals[f"{name}_words"]
            metrics.log_scalar(f"_{name}_nll", totals[f"{name}_nll"] / words, words)
            metrics.log_derived(f"{name}_ppl", partial(_perplexity, name))
        for name in _DECISIONS:
            for outcome in _OUTCOMES:
                metrics.log_scalar(f"_{name}_{outcome}", totals[f"{name}_{outcome}"] / edges, edges)
            for figure in ("accuracy", "majority", "minority_recall"):
                metrics.log_derived(f"{name}_{figure}", partial(_percentage, name, figure))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def _perplexity(name: str, meters: Any) -> float:
    return round(math.exp(min(meters[f"_{name}_nll"].avg, 100)), 2)


def _percentage(name: str, figure: str, meters: Any) -> float:
    """`majority` is the accuracy of always giving the more frequent answer."""
    counts = [meters[f"_{name}_{outcome}"].sum for outcome in _OUTCOMES]
    minority, majority = sorted([counts[:2], counts[2:]], key=sum)
    part, whole = {
        "accuracy": (minority[0] + majority[0], sum(counts)),
        "majority": (sum(majority), sum(counts)),
        "minority_recall": (minority[0], sum(minority)),
    }[figure]
    return round(100 * float(part / whole), 2) if whole else 0.0
