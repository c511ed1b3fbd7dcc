"""Turns edges into DETG's inputs. Training and decoding both come through here."""

from dataclasses import dataclass

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.prefix_trie import PADDING
from fairseq_detg.decoder.scorers.shortlist import BOUNDARY, Shortlist
from fairseq_detg.storage import Array, Arrays
from fairseq_detg.text.tree import ROOT


class Forest:
    """Trees laid end to end. An edge is known by its dependent's position."""

    def __init__(self, words: Array, relations: Array, heads: Array, offsets: Array) -> None:
        """`offsets` say where each tree starts, and `heads` are positions within their tree."""
        self.words, self.relations, self.offsets = words, relations, offsets
        starts = np.repeat(self.offsets[:-1], np.diff(self.offsets))
        self.heads = np.where(heads == ROOT, ROOT, starts + heads)
        self.edges = np.flatnonzero(self.heads != ROOT)
        self.dependent_counts = np.bincount(self.heads[self.edges], minlength=len(self.words))

    @classmethod
    def of(cls, corpus: _core.Corpus) -> "Forest":
        return cls(corpus.words, corpus.relations, corpus.heads, corpus.source_offsets)

    def sentence_of(self, positions: Array) -> Array:
        return np.searchsorted(self.offsets, positions, side="right") - 1


@dataclass(frozen=True)
class EdgeEncoder:
    source_words: Shortlist
    target_words: Shortlist
    context_window: int

    def source_side(self, forest: Forest, edges: Array) -> Arrays:
        heads, sentences = forest.heads[edges], forest.sentence_of(edges)[:, None, None]
        reach = np.arange(-self.context_window, self.context_window + 1)
        positions = np.stack([heads, edges], 1)[:, :, None] + reach
        inside = (positions >= forest.offsets[sentences]) & (
            positions < forest.offsets[sentences + 1]
        )
        words = self.source_words.encode(forest.words.take(positions, mode="clip"))
        is_leaf = forest.dependent_counts[edges] == 0
        labels = [edges > heads, 2 + is_leaf, 5 + forest.relations[edges]]
        return {
            "windows": np.where(inside, words, BOUNDARY),
            "labels": np.stack(labels, 1).astype(np.int64),
        }

    def strings(self, table: _core.EdgeExamples | _core.Candidates, rows: Array) -> Array:
        """The strings in those rows of the table, each closed by BOUNDARY and padded."""
        starts = table.string_offsets[rows, None]
        lengths = table.string_offsets[rows + 1, None] - starts
        columns = np.arange(lengths.max(initial=0) + 1)
        padded = np.where(columns == lengths, BOUNDARY, PADDING)
        inside = columns < lengths
        padded[inside] = self.target_words.encode(table.strings[(starts + columns)[inside]])
        return padded
