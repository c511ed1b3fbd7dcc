"""chrF (Popović 2015), with sacreBLEU's defaults. A wrong ending costs only part of a word."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_detg import _core
from fairseq_detg.training.metrics.base import Floats, Metric, Words

_BETA = 2  # recall counts this many times as much as precision


class Chrf(Metric):
    """For each order, a row has the translation's n-grams, the reference's, and their matches."""

    label = "chrF"

    def statistics(
        self, translations: Sequence[Words], references: Sequence[Words]
    ) -> NDArray[np.float32]:
        """Each translation is compared with the reference that gives it the highest score."""
        texts = [_characters(words) for words in translations]
        rows = np.stack([_core.chrf_statistics(texts, _characters(words)) for words in references])
        best = np.argmax([self.score(each.astype(float)) for each in rows], axis=0)
        chosen: NDArray[np.float32] = rows[best, np.arange(len(texts))]
        return chosen

    def score(self, totals: Floats) -> Floats:
        written, wanted, matches = (totals[:, column::3] for column in range(3))
        # The means are over the orders that both sides have. The other orders have no matches.
        orders = ((written > 0) & (wanted > 0)).sum(1)
        precision = _ratio(_ratio(matches, written).sum(1), orders)
        recall = _ratio(_ratio(matches, wanted).sum(1), orders)
        return 100 * _ratio((1 + _BETA**2) * precision * recall, _BETA**2 * precision + recall)


def _characters(words: Words) -> str:
    """A word may contain spaces, if it is a long copy."""
    return "".join("".join(words).split())


def _ratio(part: Floats, whole: Floats) -> Floats:
    """Gives 0 for 0 / 0."""
    return part / np.maximum(whole, np.finfo(float).tiny)
