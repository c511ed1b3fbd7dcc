"""Collects sentences as flat arrays of numbers, so that a corpus never sits in Python objects."""

from array import array
from collections.abc import Iterable

import numpy as np

from fairseq_detg.corpus.vocabulary import Vocabulary
from fairseq_detg.storage import Array


class NumberColumn:
    def __init__(self) -> None:
        self._values = array("i")
        self._offsets = array("q", [0])

    def append(self, row: Iterable[int]) -> None:
        self._values.extend(row)
        self._offsets.append(len(self._values))

    def values(self) -> Array:
        return np.array(self._values, np.int32)

    def offsets(self) -> Array:
        """Row i is values[offsets[i]:offsets[i + 1]]."""
        return np.array(self._offsets, np.int64)


class WordColumn:
    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._numbers = NumberColumn()

    def append(self, row: Iterable[str]) -> None:
        ids = self._ids
        self._numbers.append([ids.setdefault(word, len(ids)) for word in row])

    def offsets(self) -> Array:
        return self._numbers.offsets()

    def finish(self) -> tuple[Vocabulary, Array]:
        """The vocabulary, and the words numbered by it."""
        values, words = self._numbers.values(), list(self._ids)
        counts = np.bincount(values, minlength=len(words))
        order = np.argsort(-counts, kind="stable")
        vocabulary = Vocabulary([words[index] for index in order], counts[order])
        return vocabulary, np.argsort(order).astype(np.int32)[values]
