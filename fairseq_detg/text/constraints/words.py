"""Finds a tree's words by their places in its text."""

from bisect import bisect_left, bisect_right
from collections.abc import Container

from fairseq_detg.text.constraints.source import Place
from fairseq_detg.text.tree import Tree


class Words:
    def __init__(self, tree: Tree, places: list[Place], known: Container[str]) -> None:
        self.tree, self.places, self._known = tree, places, known
        self._starts, self._ends = ([place[side] for place in places] for side in (0, 1))

    def overlapping(self, place: Place) -> range:
        return range(bisect_right(self._ends, place[0]), bisect_left(self._starts, place[1]))

    def whole(self, place: Place) -> Place:
        """The place of all the words that overlap it."""
        words = self.overlapping(place)
        return self._starts[words[0]], self._ends[words[-1]]

    def is_known(self, word: int) -> bool:
        return self.tree.words[word] in self._known

    def is_in_known_word(self, place: Place) -> bool:
        words = self.overlapping(place)
        return len(words) == 1 and self.is_known(words[0])

    def split_by(self, place: Place) -> list[int]:
        words, whole = self.overlapping(place), self.whole(place)
        return [words[-side] for side in (0, 1) if whole[side] != place[side]]
