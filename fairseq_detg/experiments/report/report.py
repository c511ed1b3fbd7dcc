"""Gathers a report's figures. Its fields are what `report.json` holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mean, stdev
from typing import Any

import numpy as np

from fairseq_detg.experiments.report import significance
from fairseq_detg.experiments.report.curves import Curves
from fairseq_detg.pipeline import sacrebleu_metrics as metrics
from fairseq_detg.storage import Array
from fairseq_detg.training.corpus.sets import HeldOutSet

_VERSION = 1
_EXAMPLES = 5  # this many of the largest gains are shown, and as many of the largest losses
_MIN_EXAMPLE_WORDS = 6  # in a shorter sentence, a single word changes BLEU too much


@dataclass(frozen=True)
class Entry:
    name: str
    baseline: str | None
    published: str
    outputs: list[dict[str, list[str]]]  # for each tuning seed, by test set
    curves: Curves = field(default_factory=Curves)
    record: dict[str, Any] | None = None


@dataclass(frozen=True)
class Scores:
    """Means over the tuning seeds."""

    bleu: float
    spread: float | None  # the standard deviation of BLEU
    chrf: float
    length_ratio: float
    bleu_by_seed: list[float]


@dataclass(frozen=True)
class Example:
    source: str
    reference: str
    baseline: str
    output: str
    gain: float  # in sentence BLEU


@dataclass(frozen=True)
class Comparison:
    """The gain and `all_seeds_p` are between the means. The rest is between the first seeds."""

    baseline: str
    gain: float
    published: str
    all_seeds_p: float
    bootstrap_p: float
    wins: int
    losses: int
    sign_test_p: float
    examples: list[Example]


@dataclass(frozen=True)
class RowReport:
    name: str
    scores: Scores  # on all test sets joined
    bleu_by_set: dict[str, float]
    comparison: Comparison | None
    curves: Curves
    record: dict[str, Any] | None


@dataclass(frozen=True)
class Report:
    version: int
    name: str
    segments: dict[str, int]
    signatures: dict[str, str]
    rows: list[RowReport]


def make_report(
    name: str, entries: Sequence[Entry], sets: Sequence[HeldOutSet], language: str
) -> Report:
    evaluator = _Evaluator(sets, language)
    scores = {entry.name: evaluator.scores(entry) for entry in entries}
    named = {entry.name: entry for entry in entries}
    rows = []
    for entry in entries:
        comparison = None
        if entry.baseline:
            gain = scores[entry.name].bleu - scores[entry.baseline].bleu
            comparison = evaluator.compare(entry, named[entry.baseline], gain)
        by_set = evaluator.bleu_by_set(entry)
        rows.append(
            RowReport(
                entry.name, scores[entry.name], by_set, comparison, entry.curves, entry.record
            )
        )
    return Report(
        _VERSION, name, {each.name: len(each.trees) for each in sets}, evaluator.signatures(), rows
    )


class _Evaluator:
    def __init__(self, sets: Sequence[HeldOutSet], language: str) -> None:
        self._sets, self._language = sets, language
        self._bleu, self._chrf = metrics.bleu_metric(language), metrics.chrf_metric()
        # A set with fewer references repeats one, which changes no score.
        self._references = [
            [line for each in sets for line in each.references[index % len(each.references)]]
            for index in range(max(len(each.references) for each in sets))
        ]

    def signatures(self) -> dict[str, str]:
        return {"BLEU": str(self._bleu.get_signature()), "chrF": str(self._chrf.get_signature())}

    def scores(self, entry: Entry) -> Scores:
        seeds = [self._joined(outputs) for outputs in entry.outputs]
        found = [self._bleu.corpus_score(lines, self._references) for lines in seeds]
        bleus = [each.score for each in found]
        chrf = mean(self._chrf.corpus_score(lines, self._references).score for lines in seeds)
        spread = stdev(bleus) if len(bleus) > 1 else None
        return Scores(mean(bleus), spread, chrf, mean(each.ratio for each in found), bleus)

    def bleu_by_set(self, entry: Entry) -> dict[str, float]:
        metric = metrics.bleu_metric(self._language)
        return {
            each.name: mean(
                metric.corpus_score(o[each.name], each.references).score for o in entry.outputs
            )
            for each in self._sets
        }

    def compare(self, entry: Entry, baseline: Entry, gain: float) -> Comparison:
        theirs, ours = self._joined(baseline.outputs[0]), self._joined(entry.outputs[0])
        before, after = self._statistics(baseline), self._statistics(entry)
        return Comparison(
            baseline.name,
            gain,
            entry.published,
            significance.bootstrap_over_seeds(before, after),
            significance.paired_bootstrap(theirs, ours, self._references, self._language),
            *significance.sign_test(before[0], after[0]),
            self._examples(theirs, ours),
        )

    def _examples(self, theirs: list[str], ours: list[str]) -> list[Example]:
        before, after = (
            metrics.sentence_scores(lines, self._references, self._language)
            for lines in (theirs, ours)
        )
        gains = np.array(
            [
                (new.score - old.score) * (old.ref_len >= _MIN_EXAMPLE_WORDS)
                for old, new in zip(before, after, strict=True)
            ]
        )
        order = np.argsort(-gains, kind="stable")
        wins = [k for k in order[:_EXAMPLES] if gains[k] > 0]
        losses = [k for k in order[-_EXAMPLES:] if gains[k] < 0]
        trees, references = [t for each in self._sets for t in each.trees], self._references[0]
        return [
            Example(trees[k].layout()[0], references[k], theirs[k], ours[k], float(gains[k]))
            for k in wins + losses
        ]

    def _statistics(self, entry: Entry) -> list[Array]:
        return [
            metrics.sentence_statistics(self._joined(outputs), self._references, self._language)
            for outputs in entry.outputs
        ]

    def _joined(self, outputs: dict[str, list[str]]) -> list[str]:
        return [line for each in self._sets for line in outputs[each.name]]
