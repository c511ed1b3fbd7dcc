"""Turns source sentences into a joint model's inputs, for training and for decoding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_detg.decoder.scorers.affiliations import affiliation_flags
from fairseq_detg.decoder.scorers.shortlist import BOUNDARY, Shortlist
from fairseq_detg.decoder.scorers.source_tree import SourceTree
from fairseq_detg.storage import Array, Arrays
from fairseq_detg.text.tree import ROOT

HISTORY = 3


@dataclass(frozen=True)
class SourceEncoder:
    source_words: Shortlist
    uses_tags: bool

    def __call__(self, trees: Sequence[SourceTree], tags: Sequence[Array]) -> Arrays:
        """The arrays of `models.joint_lm.Sources`.

        For each sentence, `tags` has a row of booleans for each affiliation.
        """
        whole = SourceTree(*map(np.concatenate, zip(*trees, strict=True)))
        lengths = np.array([len(tree.words) for tree in trees])
        width, counts = lengths.max(), [len(own) for own in tags]
        is_word = np.arange(width) >= width - lengths[:, None]

        def padded(values: Array, filler: int) -> Array:
            rows = np.full((*is_word.shape, *values.shape[1:]), filler)
            rows[is_word] = values
            return rows

        padded_tags = np.zeros((sum(counts), width), bool)
        for own, end in zip(tags, np.cumsum(counts), strict=True):
            padded_tags[end - len(own) : end, width - own.shape[1] :] = own
        shifted = whole.heads + (width - lengths).repeat(lengths)
        return {
            "words": padded(self.source_words.encode(whole.words), BOUNDARY),
            "heads": padded(np.where(whole.heads == ROOT, ROOT, shifted), ROOT),
            "labels": padded(self._labels(whole), 0),
            "lengths": lengths,
            "tags": padded_tags,
            "owners": np.repeat(np.arange(len(trees)), counts),
        }

    def for_search(self, tree: SourceTree, affiliations: Array) -> Arrays:
        return self([tree], [affiliation_flags(affiliations, np.arange(len(tree.words)))])

    def _labels(self, tree: SourceTree) -> Array:
        if not self.uses_tags:
            return np.zeros((len(tree.words), 0), np.int64)
        known = 1 + np.stack([tree.tags, tree.relations], 1)  # an unknown one becomes 0
        return np.concatenate([known, self.source_words.ends(tree.words)], 1)
