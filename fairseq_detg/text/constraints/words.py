"""Finds a tree's words by their places in its text."""

from bisect import bisect_left, bisect_right
from collections.abc import Container
from operator import itemgetter

from fairseq_detg.text.constraints.source import Place
from fairseq_detg.text.tree import Tree


class Words:
    def __init__(self, tree: Tree, places: list[Place], known: Container[str]) -> None:
        self.tree, self.places, self._known = tree, places, known

    def overlapping(self, place: Place) -> range:
        first = bisect_right(self.places, place[0], key=itemgetter(1))
        return range(first, bisect_left(self.places, place[1], key=itemgetter(0)))

    def whole(self, place: Place) -> Place:
        """The place of all the words that overlap it."""
        words = self.overlapping(place)
        return self.places[words[0]][0], self.places[words[-1]][1]

    def is_known(self, word: int) -> bool:
        return self.tree.words[word] in self._known

    def is_in_known_word(self, place: Place) -> bool:
        words = self.overlapping(place)
        return len(words) == 1 and self.is_known(words[0])

    def split_by(self, place: Place) -> list[int]:
        words, whole = self.overlapping(place), self.whole(place)
        return [words[-side] for side in (0, 1) if whole[side] != place[side]]
