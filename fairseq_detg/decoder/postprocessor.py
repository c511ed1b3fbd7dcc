"""A translation's words to finished text, spaced and capitalised."""

from collections.abc import Iterator
from typing import NamedTuple

from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.storage import Folder
from fairseq_detg.text.casing import NO_CASING, PLACEHOLDER, Casing
from fairseq_detg.text.gaps import WrittenSource
from fairseq_detg.text.pieces import Piece, join
from fairseq_detg.text.spacing import Spacing


class _Unit(NamedTuple):
    """A word, or the words of a constraint."""

    text: str
    size: int = 1
    reason: str = ""

    @property
    def is_fixed(self) -> bool:
        """Unknown punctuation and Chinese words are written like known ones."""
        if self.reason == "unknown":
            return self.text.lower() != self.text.upper() or PLACEHOLDER in self.text
        return bool(self.reason) or PLACEHOLDER in self.text


class Postprocessor:
    def __init__(self, folder: Folder, system: System) -> None:
        self.casing = Casing.load(folder) if system.cased else NO_CASING
        self._spacing = Spacing.load(folder) if system.cased and not system.moses else Spacing()
        self._moses = None
        if system.moses:
            from fairseq_detg.text.moses import MosesSpacing  # slow to import

            self._moses = MosesSpacing(system.target_lang)

    def __call__(self, translation: Translation) -> str:
        return join(self.pieces(translation))

    def pieces(self, translation: Translation) -> list[Piece]:
        """For each word, the gap before it and its final form.

        The whole text of a constraint goes to its first word, and the others are empty.
        """
        units = list(_units(translation))
        if self._moses:
            spaced = self._moses([PLACEHOLDER if unit.is_fixed else unit.text for unit in units])
        else:
            owners = [number for number, unit in enumerate(units) for _ in range(unit.size)]
            links = [(position, owners[word]) for position, word in translation.links]
            words = [unit.text for unit in units]
            spaced = self._spacing(words, WrittenSource.of(translation.given), links)
        kept = []
        for number, unit in enumerate(units):
            if unit.is_fixed:
                text = self._spacing.form(unit.text) if unit.reason == "unknown" else unit.text
                kept.append((text, unit.reason != "verbatim"))
                spaced[number] = Piece(spaced[number].gap, PLACEHOLDER)
        cased = self.casing.restore(spaced, kept)
        if translation.given.in_capitals:
            upper = self.casing.case.upper
            cased = [
                piece if unit.reason == "verbatim" else Piece(piece.gap, upper(piece.text))
                for unit, piece in zip(units, cased, strict=True)
            ]
        return [
            each
            for unit, piece in zip(units, cased, strict=True)
            for each in (piece, *[Piece("", "")] * (unit.size - 1))
        ]

    def detokenize(self, words: list[str]) -> str:
        """For words that come with no source, such as a reference. They stay in lower case."""
        return join((self._moses or self._spacing)(words))


def _units(translation: Translation) -> Iterator[_Unit]:
    done = 0
    for kept in translation.kept:
        yield from map(_Unit, translation.words[done : kept.start])
        yield _Unit(kept.text, kept.end - kept.start, kept.reason)
        done = kept.end
    yield from map(_Unit, translation.words[done:])
