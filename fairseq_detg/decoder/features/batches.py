"""What a Python feature is given to score.

A batch is a set of columns, each with one item for every rule or hypothesis. A column is made when
it is first read, which must be during the call that was given the batch. Target words are
lower-cased, as search sees them, and source positions are those of `trees`.
"""

from functools import cached_property
from typing import Any, NamedTuple, cast
from weakref import ReferenceType

import numpy as np
from numpy.typing import NDArray

from fairseq_detg import _core
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.text.links import Link
from fairseq_detg.text.tree import Tree


class Edge(NamedTuple):
    head: int
    dependent: int
    orientation: str  # left_apart, left_adjacent, right_apart, right_adjacent or dropped


class Swap(NamedTuple):
    """The source spans [first, middle) and [middle, end) change places."""

    first: int
    middle: int
    end: int


class Tail(NamedTuple):
    """A smaller hypothesis that provides the words [start, end) of a larger one."""

    start: int
    end: int
    state: Any  # what the feature put in `states` when it scored that hypothesis


class _Batch:
    def __init__(self, view: _core.RuleView) -> None:
        self._view, self._size = view, len(view)

    def __len__(self) -> int:
        return self._size

    @cached_property
    def sentences(self) -> list[Prepared]:
        references = cast("list[ReferenceType[Any]]", self._view.sentences())
        return cast("list[Prepared]", [reference() for reference in references])

    @cached_property
    def trees(self) -> list[Tree]:
        """The source as search sees it: a name or a glossary term is one word."""
        return [sentence.source.tree for sentence in self.sentences]

    @cached_property
    def word_ids(self) -> list[list[int]]:
        raise NotImplementedError

    @cached_property
    def words(self) -> list[list[str]]:
        rows = zip(self.sentences, self.word_ids, strict=True)
        return [sentence.target_words(ids) for sentence, ids in rows]


class RuleBatch(_Batch):
    """Rules as they apply at their places in a sentence."""

    @cached_property
    def kinds(self) -> list[str]:
        """As in a trace: word, phrase, copy, deletion, swap, fragment and so on."""
        return self._view.kinds()

    @cached_property
    def source_positions(self) -> list[list[int]]:
        """The words that each rule itself translates, without those of its slots."""
        return self._view.source_positions()

    @cached_property
    def source_words(self) -> list[list[str]]:
        rows = zip(self.trees, self.source_positions, strict=True)
        return [[tree.words[position] for position in positions] for tree, positions in rows]

    @cached_property
    def word_ids(self) -> list[list[int]]:
        """Each rule's own target words. A copied word's id may lie past the vocabulary's end."""
        return self._view.word_ids()

    @cached_property
    def word_counts(self) -> NDArray[np.int64]:
        return np.array(self._view.word_counts(), np.int64)

    @cached_property
    def links(self) -> list[list[Link]]:
        """Pairs of a source position and an index into the rule's `words`."""
        return self._view.links()

    @cached_property
    def log_probabilities(self) -> NDArray[np.float64]:
        """Four for each rule: forward, backward, lexical forward and lexical backward."""
        return np.array(self._view.log_probabilities(), np.float64)

    @cached_property
    def edges(self) -> list[Edge | None]:
        """None for all but the edge grammar's edge rules."""
        return [Edge(*edge) if edge else None for edge in self._view.edges()]

    @cached_property
    def swaps(self) -> list[Swap | None]:
        """None for all but the span grammar's swaps."""
        return [Swap(*swap) if swap else None for swap in self._view.swaps()]


class HypothesisBatch(_Batch):
    """Translations of parts of sentences. Those of one sentence are next to each other."""

    _view: _core.HypothesisView

    def __init__(self, view: _core.HypothesisView) -> None:
        super().__init__(view)
        # The feature may put any object here. It comes back in the `tails` of larger hypotheses.
        self.states: list[Any] = [None] * len(self)

    @cached_property
    def word_ids(self) -> list[list[int]]:
        """All of each hypothesis's words. A copied word's id may lie past the vocabulary's end."""
        return self._view.whole_word_ids()

    @cached_property
    def links(self) -> list[list[Link]]:
        """Pairs of a source position and an index into the hypothesis's `words`."""
        return self._view.whole_links()

    @cached_property
    def affiliations(self) -> list[list[list[int]]]:
        """For each word, the source positions it is linked to, or else those of a word near it."""
        return self._view.affiliations()

    @cached_property
    def is_prefix(self) -> list[bool]:
        """Whether the hypothesis is known to start its sentence. Only the span grammar knows."""
        return self._view.is_prefix()

    @cached_property
    def tails(self) -> list[list[Tail]]:
        """What each hypothesis is built from, in target order. Its rule wrote the other words."""
        return [[Tail(*tail) for tail in tails] for tails in self._view.tails()]

    @cached_property
    def totals(self) -> NDArray[np.float64]:
        """The sum of what the feature gave each hypothesis's tails, in the shape it returns."""
        totals = self._view.totals()
        return totals[:, 0] if totals.shape[1] == 1 else totals

    @cached_property
    def rules(self) -> RuleBatch:
        """The last rule that was applied in each hypothesis."""
        return RuleBatch(self._view)
