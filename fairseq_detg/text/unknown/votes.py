"""A table in which the features of a word vote for what it is written as."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import xxhash

from fairseq_detg.storage import Array, ByteArray, FloatArray, Int32Array
from fairseq_detg.text.vocabulary import pack_words, unpack_words


@dataclass(frozen=True, eq=False)
class Votes:
    """Features are kept as sorted hashes, so that no dictionary has to be built to use them."""

    hashes: Array
    offsets: Int32Array  # the votes of feature i are those from offsets[i] to offsets[i + 1]
    choices: Int32Array  # places in `names`
    weights: FloatArray
    names: ByteArray

    @classmethod
    def of(cls, table: Mapping[str, Mapping[str, float]]) -> "Votes":
        by_hash = {_hash(feature): row for feature, row in table.items() if row}
        hashes = sorted(by_hash)
        rows = [by_hash[each] for each in hashes]
        numbers: dict[str, int] = {}
        choices = [numbers.setdefault(name, len(numbers)) for row in rows for name in row]
        return cls(
            np.array(hashes, np.uint64),
            np.array([0, *accumulate(map(len, rows))], np.int32),
            np.array(choices, np.int32),
            np.array([weight for row in rows for weight in row.values()], np.float32),
            pack_words(numbers),
        )

    def cast_by(self, features: Iterable[str]) -> Iterator[tuple[str, float]]:
        """Each choice that one of the features votes for, with the weight of that vote."""
        hashes, offsets, choices, weights = self._views
        for wanted in map(_hash, features):
            row = bisect_left(hashes, wanted)
            if row < len(hashes) and hashes[row] == wanted:
                for at in range(offsets[row], offsets[row + 1]):
                    yield self._names[choices[at]], weights[at]

    @cached_property
    def _views(self) -> list[memoryview]:
        """These give single numbers many times as fast as NumPy does."""
        return [each.data for each in (self.hashes, self.offsets, self.choices, self.weights)]

    @cached_property
    def _names(self) -> list[str]:
        return unpack_words(self.names)


def winner(votes: Iterable[tuple[str, float]], above: float = 0) -> str | None:
    """The choice with the greatest total weight, if that is `above` a threshold."""
    totals: dict[str, float] = defaultdict(float)
    for choice, weight in votes:
        totals[choice] += weight
    best = max(totals, key=totals.__getitem__, default=None)
    return best if best is not None and totals[best] > above else None


def _hash(feature: str) -> int:
    return xxhash.xxh3_64_intdigest(feature.encode())
