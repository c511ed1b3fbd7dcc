"""A cache of the latest corrections' words (Kuhn and De Mori 1990), since a text repeats itself."""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from math import exp, log1p

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.corrections.store import Reader
from fairseq_detg.decoder.target_text import TargetText
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary

# These were chosen on dev.
_PAIRS, _FADING = 120, 40  # corrections
_CACHE_SHARE, _PRIOR_WORDS = 0.05, 200
_WORD_WEIGHT, _PAIR_WEIGHT = 2.0, 0.6
_REFUND = 2  # pairs, links and phrases gain about as much again as words do


class RecentWords:
    def __init__(self, target: Vocabulary, text: TargetText) -> None:
        self._target, self._text = target, text
        self._ids = lru_cache(2 * _PAIRS)(self._known_ids)
        self._cached = lru_cache(1)(self._count)

    def __call__(self, reader: Reader) -> _core.RecentWords:
        return self._cached(reader.latest_pairs(_PAIRS))

    def _count(self, translations: tuple[str, ...]) -> _core.RecentWords:
        words: dict[int, float] = defaultdict(float)
        pairs: dict[tuple[int, int], float] = defaultdict(float)
        for age, ids in enumerate(map(self._ids, translations)):
            weight = exp(-age / _FADING)
            for pair in pairwise([UNKNOWN, *ids]):
                words[pair[1]] += weight
                pairs[pair] += weight
        counts = self._target.counts
        scale = _CACHE_SHARE * counts.sum() / (sum(words.values()) + _PRIOR_WORDS)
        gains = {
            pair: _PAIR_WEIGHT * log1p(5 * weight / (words[pair[0]] + 2))
            for pair, weight in pairs.items()
            if UNKNOWN not in pair
        }
        for word in words.keys() - {UNKNOWN}:
            gains[-1, word] = _WORD_WEIGHT * log1p(scale * words[word] / counts[word])
        # A word's usual gain is taken back from all of them, or translations would grow.
        usual = sum(gains[-1, word] * counts[word] for word in words.keys() - {UNKNOWN})
        gains[-1, -1] = -_REFUND * usual / counts.sum()
        rows = np.array([*gains], np.int32).reshape(-1, 2)
        return _core.RecentWords(rows, np.array([*gains.values()], np.float32))

    def _known_ids(self, text: str) -> list[int]:
        ids: list[int] = self._target.encode(self._text.tokenizer(text)).tolist()
        return ids
