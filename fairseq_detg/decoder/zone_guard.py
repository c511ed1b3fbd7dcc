"""Tells search which brackets and quotation marks a sentence has, and what they enclose."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fairseq_detg.storage import Array
from fairseq_detg.text.constraints.source import Source
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.zones import (
    MARK,
    Zone,
    heads_around,
    is_paired_mark,
    pair_marks,
    partner,
    zones_at_gaps,
)


@dataclass(frozen=True)
class Zones:
    pairs: list[Zone]  # by the positions of words
    marks: dict[int, str]  # what each mark must be written as, whether or not it has a partner

    @classmethod
    def find(cls, source: Source, given: Tree, in_target: Callable[[str], str]) -> "Zones":
        """`in_target` gives the target language's form of a mark."""
        words = source.tree.words
        positions = {
            source.places[at][0]: at
            for at, word in enumerate(words)
            if len(word) == 1 and not word.isalnum() and MARK.match(word)
            if at not in source.constraints
        }
        found = pair_marks(given.layout()[0], positions) if positions else []
        pairs = [(positions[opening], positions[closing]) for opening, closing in found]
        marks = {at: in_target(words[at]) for at in positions.values() if is_paired_mark(words[at])}
        for opening, closing in pairs:
            marks[opening], marks[closing] = (in_target(words[at]) for at in (opening, closing))
            # The target may have two shapes where the source has one, as 「」 for "".
            if marks[opening] == marks[closing]:
                if unicodedata.category(marks[opening][0]) == "Pe":
                    marks[opening] = partner(marks[closing])
                marks[closing] = partner(marks[opening])
        return cls(pairs, marks)

    def as_subtrees(self, source: Source) -> Source:
        if not self.pairs:
            return source
        tree = replace(source.tree, heads=heads_around(source.tree, self.pairs))
        return replace(source, tree=tree)

    def at_gaps(self, size: int) -> Array:
        return np.array(zones_at_gaps(size, self.pairs), np.int32)
