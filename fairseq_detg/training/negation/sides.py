"""Counts how the words of one side of a corpus go with the negators of the other."""

from dataclasses import dataclass

import numpy as np

from fairseq_detg.storage import Array
from fairseq_detg.text.corpus import AlignedCorpus


class Side:
    """One language's running words, and the words that are taken for negators so far."""

    def __init__(
        self, words: Array, offsets: Array, links: Array, link_offsets: Array, seeds: Array
    ) -> None:
        self.words, self.offsets = words, offsets
        self.seeds, self.negators = seeds, seeds.copy()  # a flag for each word of the vocabulary
        self.sentences = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
        self.links = links + np.repeat(offsets[:-1], np.diff(link_offsets))  # among running words

    @classmethod
    def both(cls, corpus: AlignedCorpus, source: Array, target: Array) -> tuple["Side", "Side"]:
        rows = corpus.link_offsets
        return (
            cls(corpus.words, corpus.source_offsets, corpus.link_sources, rows, source),
            cls(corpus.target, corpus.target_offsets, corpus.link_targets, rows, target),
        )

    def negations(self) -> Array:
        """How many each sentence has."""
        return self.per_sentence(self.negators)

    def per_sentence(self, wanted: Array) -> Array:
        return np.bincount(self.sentences[wanted[self.words]], minlength=len(self.offsets) - 1)

    def count(self, chosen: Array) -> Array:
        """For each word of the vocabulary, how many of the chosen running words it is."""
        return np.bincount(self.words[chosen], minlength=len(self.negators))

    def linked_to(self, other: "Side", wanted: Array) -> Array:
        """For each running word, whether it has a link to one of the other side's wanted words."""
        linked = np.zeros(len(self.words), bool)
        linked[self.links[wanted[other.words[other.links]]]] = True
        return linked


@dataclass(frozen=True)
class Evidence:
    """Counts for each word, in the sentences that have no other negator on its side."""

    seen: Array
    negated: Array  # the other side has a negator
    linked: Array  # the word has a link to it
    only_linked: Array  # and to nothing else

    @classmethod
    def of(cls, side: Side, other: Side, rivals: Array | None = None) -> "Evidence":
        """`rivals` are the words that count as other negators, if not the side's own."""
        rivals = side.negators if rivals is None else rivals
        alone = side.per_sentence(rivals)[side.sentences] == rivals[side.words]
        linked = alone & side.linked_to(other, other.negators)
        return cls(
            side.count(alone),
            side.count(alone & (other.negations() > 0)[side.sentences]),
            side.count(linked),
            side.count(linked & ~side.linked_to(other, ~other.negators)),
        )
