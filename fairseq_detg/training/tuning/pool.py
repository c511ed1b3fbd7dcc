"""The n-best lists of all rounds, merged, with each candidate's statistics under a metric."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairseq_detg import _core
from fairseq_detg.errors import DetgError
from fairseq_detg.training.metrics.base import Floats, Metric, Words

T = TypeVar("T", np.float32, np.float64)


class Pool:
    """A metric may be another package's, so what it returns is checked here."""

    def __init__(
        self, metric: Metric, references: Sequence[Sequence[Words]], value_count: int
    ) -> None:
        """`references` has a list for each sentence."""
        self.metric, self.references = metric, references
        sample = metric.statistics(references[0][:1], references[0])
        self._width = max(1, np.size(sample))
        self.core = _core.Pool(
            len(references), value_count, self._width, partial(_checked_scores, metric)
        )

    def add(self, sentence: int, translations: Sequence[Words], values: Floats) -> int:
        """Returns how many of the candidates are new. `values` has a row for each."""
        if new := self.core.mark_seen(sentence, translations, values):
            statistics = self._statistics(sentence, [translations[index] for index in new])
            self.core.add(sentence, values[new], statistics)
        return len(new)

    def score(self, translations: Sequence[Words]) -> float:
        """The metric's score of one translation for each sentence."""
        rows = [self._statistics(sentence, [words]) for sentence, words in enumerate(translations)]
        return float(_checked_scores(self.metric, np.sum(rows, axis=0, dtype=float))[0])

    def _statistics(self, sentence: int, translations: Sequence[Words]) -> NDArray[np.float32]:
        rows = self.metric.statistics(translations, self.references[sentence])
        shape = len(translations), self._width
        return _checked(rows, np.float32, shape, self.metric, "statistics")


def _checked_scores(metric: Metric, totals: Floats) -> Floats:
    return _checked(metric.score(totals), np.float64, (len(totals),), metric, "score")


def _checked(
    result: ArrayLike, dtype: type[T], shape: tuple[int, ...], metric: Metric, method: str
) -> NDArray[T]:
    try:
        array = np.ascontiguousarray(result, dtype)
    except (TypeError, ValueError):
        found = "something that is not an array of numbers"
    else:
        if array.shape == shape and np.isfinite(array).all():
            return array
        found = "NaN or infinity" if array.shape == shape else f"the shape {array.shape}"
    raise DetgError(
        f"`{method}` of the metric {metric.label} must return finite numbers "
        f"in the shape {shape}, but it returned {found}"
    )
