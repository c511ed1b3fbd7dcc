"""Decides which parts of a tree get a constraint."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.constraints.source import Constraint, Place, Source, resegment
from fairseq_detg.text.constraints.verbatim import find_verbatim, may_change_form
from fairseq_detg.text.scripts import is_mostly, narrow
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.unknown.backoff import Backoff
from fairseq_detg.text.vocabulary import Vocabulary

# Shorter terms turn up by chance inside other words: 猫 is "cat", but 熊猫 is "panda".
_SURE_TERM_CHARACTERS = 3


class ConstraintFinder:
    def __init__(
        self, source_words: Vocabulary, target_lang: str, glossary: Glossary, backoff: Backoff
    ) -> None:
        self._known, self._backoff = source_words.ids, backoff
        self._names_stand_out = not is_mostly(r"\p{Latin}", source_words.words)
        self._target_lang, self._glossary = target_lang, glossary

    def __call__(self, tree: Tree) -> Source:
        written, places = tree.layout()
        text = narrow(written)
        words = _Words(tree, places)
        fixed: dict[Place, Constraint | None] = {}
        free = list(text)
        for (start, end), constraint in self._terms(text, words):
            if "\n" not in free[start:end]:
                fixed[start, end] = constraint
                free[start:end] = "\n" * (end - start)
        fixed.update(self._verbatim("".join(free), words))
        fixed.update(dict.fromkeys(self._known_parts(tree, places, sorted(fixed))))
        return resegment(tree, text, places, fixed)

    def _known_parts(self, tree: Tree, places: list[Place], fixed: list[Place]) -> Iterator[Place]:
        edges = [edge for place in fixed for edge in place]
        for word, upos, (start, end) in zip(tree.words, tree.upos, places, strict=True):
            # A word of a contraction is not spelt as the text in its place is.
            if len(word) != end - start or not (parts := self._backoff.parts(word, upos)):
                continue
            passed = bisect_right(edges, start)
            if passed % 2 == 0 and passed == bisect_right(edges, end - 1):
                yield from ((start + first, start + stop) for first, stop in parts)

    def _terms(self, text: str, words: "_Words") -> list[tuple[Place, Constraint]]:
        """Those that split no word first, and then the longest."""
        addresses = (place for place, _ in find_verbatim(text, False, self._target_lang))
        inside_addresses = {at for start, end in addresses for at in range(start + 1, end)}
        found = []
        for place, constraint in self._glossary.find(text):
            size, split = place[1] - place[0], words.split_by(place)
            if not inside_addresses.isdisjoint(place):
                continue
            splits_known = any(word in self._known for word in split)
            if not split or size >= (_SURE_TERM_CHARACTERS if splits_known else 2):
                found.append(((bool(split), -size), place, constraint))
        return [
            (place, constraint) for _, place, constraint in sorted(found, key=lambda row: row[0])
        ]

    def _verbatim(self, text: str, words: "_Words") -> Iterator[tuple[Place, Constraint]]:
        for place, constraint in find_verbatim(text, self._names_stand_out, self._target_lang):
            around, whole = words.around(place)
            is_known = len(around) == 1 and around[0] in self._known
            if is_known and may_change_form(text, place[0]):
                continue
            if not is_known or whole == place:
                yield place, constraint
            elif not any(map(str.isalpha, constraint.text)) or constraint.reason == "number":
                # 25岁 keeps its rules, if they write the 25. T恤 is a word like any other.
                is_alone = not any(
                    map(str.isdigit, text[whole[0] : place[0]] + text[place[1] : whole[1]])
                )
                is_free = "\n" not in text[whole[0] : whole[1]]
                yield (whole if is_alone and is_free else place), constraint


class _Words:
    """Finds a tree's words by place."""

    def __init__(self, tree: Tree, places: list[Place]) -> None:
        self._words = tree.words
        self._starts, self._ends = ([place[side] for place in places] for side in (0, 1))

    def around(self, place: Place) -> tuple[list[str], Place]:
        """The words that overlap a place, and the place of them all."""
        first, stop = bisect_right(self._ends, place[0]), bisect_left(self._starts, place[1])
        return self._words[first:stop], (self._starts[first], self._ends[stop - 1])

    def split_by(self, place: Place) -> list[str]:
        words, whole = self.around(place)
        return [words[-side] for side in (0, 1) if whole[side] != place[side]]
