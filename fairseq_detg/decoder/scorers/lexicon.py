"""The commonest translations of each word, which the prefix scorer starts from.

They give each sentence a small vocabulary of its own, and each word in it a first probability.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from fairseq_detg.storage import Array
from fairseq_detg.storage.rows import gather_rows

# Here words are numbered from 2. MARKER is the end of a sentence, and what unlinked words link to.
MARKER, OTHER = 0, 1
FIRST_WORD = 2

_TRANSLATIONS = 32  # of each word, at most
_FREQUENT = 96  # words that are in every sentence's vocabulary


class Links(NamedTuple):
    """The links of a batch of sentence pairs, as columns."""

    rows: Array
    inputs: Array  # words, not positions
    outputs: Array


@dataclass(frozen=True)
class Lexicon:
    """The translations of word w are outputs[offsets[w]:offsets[w + 1]]."""

    offsets: Array
    outputs: Array
    counts: Array  # of links
    totals: Array  # for each word, the number of all its links
    floors: Array  # for each word, the count of the commonest translation that was left out

    @classmethod
    def count(cls, inputs: Array, outputs: Array, size: int) -> "Lexicon":
        """From the two words of each link. `size` is that of the input vocabulary."""
        keys, counts = np.unique(_pack(inputs, outputs), return_counts=True)
        order = np.lexsort((-counts, keys >> 32))
        owners, words, counts = keys[order] >> 32, keys[order] & 0xFFFFFFFF, counts[order]
        is_first_out = np.arange(len(owners)) - owners.searchsorted(owners) == _TRANSLATIONS
        floors = np.zeros(size, np.int64)
        floors[owners[is_first_out]] = counts[is_first_out]
        kept = counts > floors[owners]
        offsets = owners[kept].searchsorted(np.arange(size + 1))
        totals = np.bincount(inputs, minlength=size)
        columns = offsets, words[kept], counts[kept], totals, floors
        return cls(*(column.astype(np.int32) for column in columns))

    @classmethod
    def among(cls, arrays: Mapping[str, Array]) -> "Lexicon":
        return cls(*(arrays[f"lexicon.{field.name}"] for field in fields(cls)))

    def look_up(self, inputs: Array, size: int, own: Links | None = None) -> tuple[Array, Array]:
        """Each sentence's vocabulary, and the probability of its words for each input word.

        `inputs` has a row for each sentence. A vocabulary is sorted, and then padded with -1.
        `size` is that of the whole output vocabulary. In training, a sentence's `own` links are
        taken out of the counts, so that the scorer sees what it will see for a new sentence.
        """
        rows, positions = np.nonzero(inputs >= 0)
        words = inputs[rows, positions]
        entries, sizes = gather_rows(self.offsets, words)
        owners = np.repeat(np.arange(len(words)), sizes)
        outputs, counts, totals = self.outputs[entries], self.counts[entries], self.totals[words]
        if own:
            distinct, numbers = np.unique(_pack(own.rows, own.inputs), return_inverse=True)
            keys = _pack(rows, words)
            own_totals = _occurrences(keys, distinct[numbers])
            pairs = _pack(distinct.searchsorted(keys)[owners], outputs)
            own_counts = _occurrences(pairs, _pack(numbers, own.outputs)) * (own_totals > 0)[owners]
            counts, totals = counts - own_counts, totals - own_totals
        kept = counts > self.floors[words][owners]
        owners, outputs, counts = owners[kept], outputs[kept], counts[kept]

        frequent = _pack(np.arange(len(inputs))[:, None], np.arange(min(_FREQUENT, size)))
        found = _pack(rows[owners], outputs)
        keys = np.union1d(frequent, found)
        starts = keys.searchsorted(frequent[:, 0])
        columns = np.arange(len(keys)) - starts[keys >> 32]
        vocabularies = np.full((len(inputs), columns.max() + 1), -1)
        vocabularies[keys >> 32, columns] = keys & 0xFFFFFFFF

        probabilities = np.zeros((*inputs.shape, vocabularies.shape[1]), np.float32)
        places = rows[owners], positions[owners], columns[keys.searchsorted(found)]
        probabilities[places] = counts / (totals[owners] + 1)
        probabilities[..., OTHER] = 1 - probabilities.sum(2)
        return vocabularies, probabilities


def columns_of(words: Array, vocabularies: Array) -> Array:
    """Where each word is in the vocabulary of its row. That is OTHER for one that is not."""
    matches = words[:, :, None] == vocabularies[:, None, :]
    return np.where(matches.any(2) & (words >= 0), matches.argmax(2), OTHER)


def _pack(high: Array, low: Array) -> Array:
    keys: Array = high.astype(np.int64) << 32 | low
    return keys


def _occurrences(keys: Array, among: Array) -> Array:
    among = np.sort(among)
    return among.searchsorted(keys, "right") - among.searchsorted(keys, "left")
