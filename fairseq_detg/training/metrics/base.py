"""What a tuning metric must provide, and the registry that finds one by name."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairseq_detg.registry import Extension, Registry

Words = Sequence[str]  # tokenised and lower-cased
Floats = NDArray[np.float64]

_RELATIVE_STEP = 1e-5


class Metric(Extension):
    """Scores a set of translations from sufficient statistics, which add up over its sentences.

    A subclass writes `statistics` and `score`. It is made without arguments, and several threads
    may call `score` at once.
    """

    @property
    def label(self) -> str:
        """How logs and reports name the metric."""
        return self.name

    def statistics(self, translations: Sequence[Words], references: Sequence[Words]) -> ArrayLike:
        """A row of numbers for each translation of one sentence. All rows have the same length."""
        raise NotImplementedError

    def score(self, totals: Floats) -> Floats:
        """A score for each row of summed statistics. Higher is better, and the scale is 0 to 100.

        The sums need not be whole numbers, since the optimisers also score weighted sums.
        """
        raise NotImplementedError

    def score_and_gradient(self, totals: Floats) -> tuple[float, Floats]:
        """The score of one row, and its derivative by each statistic.

        Override this to give an exact gradient, or a smooth version of a score that has corners.
        """
        return with_gradient(self.score, totals)


def with_gradient(score: Callable[[Floats], Floats], totals: Floats) -> tuple[float, Floats]:
    """Takes central differences, in one call of `score`."""
    steps = _RELATIVE_STEP * np.maximum(abs(totals), 1)
    scores = np.asarray(
        score(np.vstack([totals, totals + np.diag(steps), totals - np.diag(steps)]))
    )
    above, below = np.split(scores[1:], 2)
    return float(scores[0]), (above - below) / (2 * steps)


METRICS = Registry(
    "metric",
    Metric,
    {
        "bleu": "fairseq_detg.training.metrics.bleu:Bleu",
        "chrf": "fairseq_detg.training.metrics.chrf:Chrf",
    },
)
register_metric = METRICS.register
