"""A translation's words to finished text, spaced and capitalised."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.translation import Kept, Translation
from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.storage import Folder
from fairseq_detg.text.casing import NO_CASING, PLACEHOLDER, Casing
from fairseq_detg.text.constraints.literals import is_emoji, series_of
from fairseq_detg.text.gaps import WrittenSource
from fairseq_detg.text.markup import Markup
from fairseq_detg.text.markup_placement import order_by_cells, place_marks, write_line
from fairseq_detg.text.pieces import Piece, join
from fairseq_detg.text.spacing import Spacing
from fairseq_detg.text.tree import Tree

_NO_MARKUP = Markup()


class _Unit(NamedTuple):
    """A word, or the words of a constraint."""

    text: str
    size: int = 1
    reason: str = ""

    @property
    def is_fixed(self) -> bool:
        """Unknown punctuation and Chinese words are written like known ones, if in one piece."""
        if self.reason == "unknown":
            is_cased = self.text.lower() != self.text.upper()
            return is_cased or PLACEHOLDER in self.text or " " in self.text.strip()
        # An emoji is no word, and leaves the capital to the one after it.
        return (bool(self.reason) and not is_emoji(self.text)) or PLACEHOLDER in self.text


_word = lru_cache(CACHED_WORDS)(_Unit)  # finding one is quicker than making one


class Postprocessor:
    def __init__(self, folder: Folder, system: System) -> None:
        self.casing = Casing.load(folder) if system.cased else NO_CASING
        self._spacing = Spacing.load(folder) if system.cased and not system.moses else Spacing()
        self._moses = None
        if system.moses:
            from fairseq_detg.text.moses import MosesSpacing  # slow to import

            self._moses = MosesSpacing(system.target_lang)

    def __call__(self, translation: Translation) -> str:
        pieces, sources = self.linked_pieces(translation)
        markup, correction = translation.given.markup, translation.correction
        if not markup or markup == _NO_MARKUP or (correction and correction.has_layout):
            return join(pieces)
        marks = place_marks(markup.marks, len(translation.given), sources)
        return write_line(replace(markup, marks=marks), pieces)

    def linked_pieces(self, translation: Translation) -> tuple[list[Piece], list[list[int]]]:
        """The finished words without tags and layout, and the source words of each."""
        units = list(_units(translation))
        owners: Sequence[int] = range(len(units))
        if len(units) != len(translation.words):
            owners = [number for number, unit in enumerate(units) for _ in range(unit.size)]
        sources: list[list[int]] = [[] for _ in units]
        for position, word in translation.links:
            sources[owners[word]].append(position)
        if translation.correction:
            return translation.correction.pieces, sources
        markup = translation.given.markup
        if markup and (order := order_by_cells(markup.marks, sources)):
            units, sources = [units[k] for k in order], [sources[k] for k in order]
        pieces = self._pieces(units, translation.given, sources)
        _keep_order(pieces, sources, translation.kept)
        return pieces, sources

    def _pieces(self, units: list[_Unit], given: Tree, sources: list[list[int]]) -> list[Piece]:
        """For each unit, the gap before it and its final form."""
        if self._moses:
            spaced = self._moses([PLACEHOLDER if unit.is_fixed else unit.text for unit in units])
        else:
            words = [unit.text for unit in units]
            links = [(position, unit) for unit, own in enumerate(sources) for position in own]
            spaced = self._spacing(words, WrittenSource.of(given), links)
        kept = []
        for number, unit in enumerate(units):
            if unit.reason and unit.is_fixed:
                text = self._spacing.form(unit.text) if unit.reason == "unknown" else unit.text
                kept.append((text, unit.reason != "verbatim"))
                spaced[number] = Piece(spaced[number].gap, PLACEHOLDER)
        cased = self.casing.restore(spaced, kept)
        if given.in_capitals:
            upper = self.casing.case.upper
            cased = [
                piece if unit.reason == "verbatim" else Piece(piece.gap, upper(piece.text))
                for unit, piece in zip(units, cased, strict=True)
            ]
        return cased

    def detokenize(self, words: list[str]) -> str:
        """For words that come with no source, such as a reference. They stay in lower case."""
        return join((self._moses or self._spacing)(words))


def _keep_order(pieces: list[Piece], sources: list[list[int]], kept: list[Kept]) -> None:
    """Where search found nothing better, the literals whose order matters change places."""
    series = {each.text: series_of(each.text) for each in kept if each.reason == "verbatim"}
    for name in set(filter(None, series.values())):
        slots = [k for k, piece in enumerate(pieces) if series.get(piece.text) == name]
        wanted = sorted((sources[k], pieces[k].text) for k in slots)
        for slot, (linked, text) in zip(slots, wanted, strict=True):
            pieces[slot], sources[slot] = Piece(pieces[slot].gap, text), linked


def _units(translation: Translation) -> Iterator[_Unit]:
    done = 0
    for kept in translation.kept:
        yield from map(_word, translation.words[done : kept.start])
        yield _Unit(kept.text, kept.end - kept.start, kept.reason)
        done = kept.end
    yield from map(_word, translation.words[done:])
