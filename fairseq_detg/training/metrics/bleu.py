"""BLEU, for tuning, oracles and significance tests. Its formula is in `csrc/tuning/bleu.cc`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_detg import _core
from fairseq_detg.training.metrics.base import Floats, Metric, Words, with_gradient

_ROUNDING = 0.002  # the range of the length ratio over which the brevity penalty is smoothed


class Bleu(Metric):
    """A row has the matches of each order, the n-grams of each, and the reference's length."""

    label = "BLEU"

    def statistics(
        self, translations: Sequence[Words], references: Sequence[Words]
    ) -> NDArray[np.float32]:
        return _core.bleu_statistics(translations, references)

    def score(self, totals: Floats) -> Floats:
        return _core.bleu(np.ascontiguousarray(totals, float))

    def score_and_gradient(self, totals: Floats) -> tuple[float, Floats]:
        return with_gradient(lambda rows: _core.bleu(rows, _ROUNDING), totals)

    def sentence_scores(self, translations: Sequence[Words], references: Sequence[Words]) -> Floats:
        """Scores each translation alone, with a match added at every order (Lin and Och 2004)."""
        return self.score(self.statistics(translations, references).astype(float) + 1)
