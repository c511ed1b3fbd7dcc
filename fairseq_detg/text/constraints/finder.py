"""Decides which parts of a tree get a constraint."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import compress, pairwise

import numpy as np

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.storage import Array
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.constraints.literals import find_literals
from fairseq_detg.text.constraints.names import ForeignScripts, find_identifiers, find_latin_names
from fairseq_detg.text.constraints.number_writer import NumberWriter
from fairseq_detg.text.constraints.numbers import NumberFinder, find_digits
from fairseq_detg.text.constraints.numerals import NumeralReader
from fairseq_detg.text.constraints.reserved import reserve_words
from fairseq_detg.text.constraints.source import Constraint, Place, Source, blanked, resegment
from fairseq_detg.text.constraints.words import Words
from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import is_mostly, narrow
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabularies

# Shorter terms turn up by chance inside other words: 猫 is "cat", but 熊猫 is "panda".
_SURE_TERM_CHARACTERS = 3
_TRUSTED_COUNT = 10


class ConstraintFinder:
    """Glossary terms come first, then literals and names, and then numbers."""

    def __init__(
        self,
        vocabularies: Vocabularies,
        languages: tuple[str, str],
        glossary: Glossary,
        split: Callable[[str, str], list[Place]],
        better_cut: Callable[[str, str], int | None] = lambda word, following: None,
    ) -> None:
        """`split` gives the places of the parts that stand in for a word with a tag, if any.

        `better_cut` tells where to cut the first of two words, if its rest belongs to the second.
        """
        source, target = map(Language.of, languages)
        self._names_stand_out = not is_mostly(r"\p{Latin}", vocabularies.words.words)
        self._glossary, self._better_cut = glossary, better_cut
        self._split = lru_cache(CACHED_WORDS)(split)
        self._is_numeric = lru_cache(CACHED_WORDS)(self._may_write_number)
        self.foreign_scripts = ForeignScripts(source, vocabularies.words.words)
        self._writer = NumberWriter(target, vocabularies.target)
        self._read = NumeralReader(source, vocabularies.words.ids, source.tag != target.tag)
        self._find_numbers = NumberFinder(self._read, self._writer)
        self._vocabularies, self._reserved = vocabularies, cache(self._reserve)

    def __call__(self, tree: Tree) -> Source:
        written, places = tree.layout()
        words = Words(tree, places, self._vocabularies.words.ids)
        literals = self._literals(tree, written, places)
        text = narrow(written)
        fixed: dict[Place, Constraint | None] = {}
        fixed.update(self._terms(text, words, literals))
        free = blanked(text, fixed)
        literals = [(start, end) for start, end in literals if free[start] != "\n"]
        fixed.update(self._verbatim(written, free, words, literals))
        fixed.update(self._numbers(blanked(text, fixed), words))
        fixed.update(dict.fromkeys(self._recut(blanked(text, fixed), places)))
        fixed.update(dict.fromkeys(self._known_parts(tree, places, sorted(fixed))))
        return resegment(tree, text, places, fixed)

    def numeric(self, tree: Tree) -> Array:
        """The words whose rules may write a number. Aligners link rare words to anything."""
        return np.fromiter(map(self._is_numeric, tree.words), bool, len(tree))

    def _may_write_number(self, word: str) -> bool:
        known = self._vocabularies.words
        if (number := known.nearest_id(word)) == UNKNOWN:
            return False
        return bool(known.counts[number] >= _TRUSTED_COUNT) or self._read.is_numeric(word)

    def reserved(self, source: Source) -> Array:
        """Number words count only beside a number, which spares most starts the time to spell."""
        has_number = any(
            each.alternatives or each.reason == "number" for each in source.constraints.values()
        )
        return self._reserved(has_number)

    def _reserve(self, with_words: bool) -> Array:
        return reserve_words(self._vocabularies, self._writer.number_words() if with_words else ())

    def _recut(self, free: str, places: list[Place]) -> Iterator[Place]:
        done = 0
        for (start, middle), (touching, end) in pairwise(places):
            if middle - start < 2 or middle != touching or start < done or "\n" in free[start:end]:
                continue
            if cut := self._better_cut(free[start:middle], free[middle:end]):
                yield from ((start, start + cut), (start + cut, end))
                done = end

    def _known_parts(self, tree: Tree, places: list[Place], fixed: list[Place]) -> Iterator[Place]:
        edges = [edge for place in fixed for edge in place]
        splits = list(map(self._split, tree.words, tree.upos))
        for word, parts, (start, end) in compress(
            zip(tree.words, splits, places, strict=True), splits
        ):
            # A word of a contraction is not spelt as the text in its place is.
            if len(word) != end - start:
                continue
            passed = bisect_right(edges, start)
            if passed % 2 == 0 and passed == bisect_right(edges, end - 1):
                yield from ((start + first, start + stop) for first, stop in parts)

    def _literals(self, tree: Tree, written: str, places: list[Place]) -> list[Place]:
        """A line has had them found already, and a tree from a file has not."""
        if tree.markup:
            return [places[word] for word in tree.markup.literals]
        found = [(each.start, each.end) for each in find_literals(written)]
        return found + self.foreign_scripts.find(blanked(written, found))

    def _terms(self, text: str, words: Words, literals: list[Place]) -> dict[Place, Constraint]:
        """Of those that overlap, one that splits no word wins, and then the longest."""
        occurrences = list(self._glossary.find(text))
        if not occurrences:
            return {}
        unsplit = [*literals, *find_digits(text)]
        inside = {at for start, end in unsplit for at in range(start + 1, end)}
        found = []
        for place, constraint in occurrences:
            size, split = place[1] - place[0], words.split_by(place)
            sure_size = _SURE_TERM_CHARACTERS if any(map(words.is_known, split)) else 2
            if inside.isdisjoint(place) and (not split or size >= sure_size):
                found.append(((bool(split), -size), place, constraint))
        chosen, taken = {}, bytearray(len(text))
        for _, (start, end), constraint in sorted(found, key=lambda row: row[0]):
            if not any(taken[start:end]):
                chosen[start, end], taken[start:end] = constraint, b"\1" * (end - start)
        return chosen

    def _verbatim(
        self, written: str, text: str, words: Words, literals: list[Place]
    ) -> Iterator[tuple[Place, Constraint]]:
        """A name is one with the literals beside it, as in `rm -rf ./build`."""
        names = set(self._names(blanked(text, literals), words))
        place, joined, was_name = (0, 0), "", False
        for start, end in sorted([*literals, *names]):
            is_name, gap = (start, end) in names, text[place[1] : start]
            own = (text if is_name else written)[start:end]
            if joined and self._names_stand_out and (is_name or was_name) and gap in ("", " "):
                place, joined = (place[0], end), joined + gap + own
            else:
                if joined:
                    yield place, Constraint(joined, "verbatim")
                place, joined = (start, end), own
            was_name = is_name
        if joined:
            yield place, Constraint(joined, "verbatim")

    def _names(self, text: str, words: Words) -> Iterable[Place]:
        if not self._names_stand_out:
            return (place for place in find_identifiers(text) if not words.is_in_known_word(place))
        # T恤 is a word like any other.
        return (
            place
            for place in find_latin_names(text, words)
            if not words.is_in_known_word(place) or words.whole(place) == place
        )

    def _numbers(self, text: str, words: Words) -> Iterator[tuple[Place, Constraint]]:
        """A known word such as 25岁 keeps those of its rules that write the number."""
        found = list(self._find_numbers(text, words))
        wholes = [words.whole(place) for place, _ in found]
        for index, (place, constraint) in enumerate(found):
            (start, end), beside = wholes[index], wholes[max(0, index - 1) : index + 2]
            is_alone = sum(other[0] < end and start < other[1] for other in beside) == 1
            is_free = is_alone and "\n" not in text[start:end]
            is_kept = is_free and constraint.reason == "verbatim" and words.is_in_known_word(place)
            yield (start, end) if is_kept else place, constraint
