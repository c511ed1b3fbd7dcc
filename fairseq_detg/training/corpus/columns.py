"""Collects sentences as flat arrays of numbers, so that a corpus never sits in Python objects."""

from array import array
from collections.abc import Iterable

import numpy as np

from fairseq_detg.storage import BoolArray, Int32Array, Int64Array
from fairseq_detg.text.vocabulary import Vocabulary


class NumberColumn:
    def __init__(self) -> None:
        self._values = array("i")
        self._offsets = array("q", [0])

    def append(self, row: Iterable[int]) -> None:
        self._values.extend(row)
        self._offsets.append(len(self._values))

    def values(self) -> Int32Array:
        return np.array(self._values, np.int32)

    def offsets(self) -> Int64Array:
        """Row i is values[offsets[i]:offsets[i + 1]]."""
        return np.array(self._offsets, np.int64)

    def select(self, keep: BoolArray) -> tuple[Int32Array, Int64Array]:
        """The values and offsets of the rows that are flagged."""
        sizes = np.diff(self.offsets())
        return self.values()[keep.repeat(sizes)], np.concatenate([[0], sizes[keep].cumsum()])


Text = tuple[Vocabulary, Int32Array, Int64Array]  # words by their ids, and the rows' offsets


class WordColumn:
    def __init__(self, rows: Iterable[Iterable[str]] = ()) -> None:
        self._ids: dict[str, int] = {}
        self._numbers = NumberColumn()
        for row in rows:
            self.append(row)

    def append(self, row: Iterable[str]) -> None:
        ids = self._ids
        self._numbers.append([ids.setdefault(word, len(ids)) for word in row])

    def offsets(self) -> Int64Array:
        return self._numbers.offsets()

    def finish(self, keep: BoolArray | None = None) -> Text:
        """The rows that are flagged, or else all, with a vocabulary of their own."""
        keep = np.ones(len(self.offsets()) - 1, bool) if keep is None else keep
        (values, offsets), words = self._numbers.select(keep), list(self._ids)
        present, first, counts = np.unique(values, return_index=True, return_counts=True)
        order = np.lexsort((first, -counts))
        numbers = np.zeros(len(words), np.int32)
        numbers[present[order]] = np.arange(len(order))
        return (
            Vocabulary([words[k] for k in present[order]], counts[order]),
            numbers[values],
            offsets,
        )
