"""A word's vector in the prefix scorer is the sum of its units: the word itself, and its affixes.

So a rare word, or one that training never saw, is like the words that start or end as it does.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from fairseq_detg.decoder.scorers.lexicon import FIRST_WORD, MARKER, OTHER
from fairseq_detg.decoder.scorers.shortlist import BOUNDARY, UNKNOWN, Shortlist
from fairseq_detg.storage import Array

_STARTS, _ENDS = (1, 3, 5), (1, 2, 3)  # the lengths of affixes
_FIRST_IDEOGRAPH = "\u2e80"  # from here on, a character means the same anywhere in a word

SHARES = np.array([1] + [0.6] * len(_STARTS + _ENDS), np.float32)  # of each unit in the sum


def affixes_of(word: str) -> list[str]:
    start, end = ("", "") if word >= _FIRST_IDEOGRAPH else ("<", ">")
    affixes = [start + word[:n] for n in _STARTS] + [word[-n:] + end for n in _ENDS]
    return [*dict.fromkeys(affixes)]


def shared_affixes(words: Iterable[str], limit: int) -> list[str]:
    """The commonest of those that several words have."""
    counts = Counter(chain.from_iterable(map(affixes_of, words)))
    return [affix for affix, count in counts.most_common(limit) if count > 1]


def word_count(units_by_word: Array) -> int:
    """The size of the vocabulary that `Units.of_vocabulary` was given, with its two markers."""
    return len(units_by_word) - 1


class Units:
    """Numbers the rows of one language's embedding table."""

    def __init__(self, shortlist: Shortlist, affixes: Sequence[str]) -> None:
        self._shortlist, self.affixes = shortlist, affixes
        self._no_affix = len(shortlist)
        self._rows = {affix: row for row, affix in enumerate(affixes, self._no_affix + 1)}

    def __len__(self) -> int:
        return self._no_affix + 1 + len(self.affixes)

    def of_vocabulary(self, words: Sequence[str]) -> Array:
        """A row for each word, as a `Lexicon` numbers them, and a last one for padding."""
        units = self.of_unknown([*[""] * FIRST_WORD, *words, ""])
        units[FIRST_WORD:-1, 0] = self._shortlist.encode(np.arange(len(words)))
        units[[MARKER, -1]], units[OTHER] = BOUNDARY, UNKNOWN
        return units

    def of_unknown(self, words: Sequence[str]) -> Array:
        units = np.full((len(words), len(SHARES)), self._no_affix, np.int32)
        units[:, 0] = UNKNOWN
        for row, word in zip(units, words, strict=True):
            found = [self._rows[each] for each in affixes_of(word) if each in self._rows]
            row[1 : 1 + len(found)] = found
        return units
