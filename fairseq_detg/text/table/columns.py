"""Which columns of a table hold the two languages, as far as their cells show it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise

import regex
from anyascii import anyascii

from fairseq_detg.errors import DetgError
from fairseq_detg.text.languages import Language

_ATTRIBUTION = re.compile(r"CC[- ]?(BY|0)\b|Attribution:", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9][-0-9.,:/ ]*")
_CODE = re.compile(r"(?=.*[0-9_])[!-~]+")
_SERIAL = re.compile(r"([-A-Za-z_.:#]{1,40})([0-9]{1,18})")
_PART_OF_SPEECH = re.compile(r"(n|v[it]?|adj|adv|(proper )?noun|verb|adjective|adverb)\.?", re.I)
_LETTER = regex.compile(r"\p{L}")
_NOT_LATIN = regex.compile(r"(?!\p{Latin})\p{L}")
_SAMPLE_SIZE = 1000
_MIN_ROWS_FOR_LABELS = 4
_MIN_LIKENESS = 0.8

Languages = tuple[Language, Language]


@dataclass(frozen=True)
class Column:
    rows: Sequence[list[str]]
    number: int
    cells: list[str]  # those that are not empty

    @classmethod
    def of(cls, rows: Sequence[list[str]], number: int) -> "Column":
        return cls(rows, number, [row[number] for row in rows if number < len(row) and row[number]])

    def is_mostly(self, test: Callable[[str], object]) -> bool:
        sample = self.cells[:: 1 + len(self.cells) // _SAMPLE_SIZE]
        return 2 * sum(bool(test(cell)) for cell in sample) > len(sample)

    def is_in(self, language: Language) -> bool:
        """Whether its script is the language's. Latin letters turn up in any text."""
        if language.script == "Latn":
            return self.is_mostly(_LETTER.search) and not self.is_mostly(_NOT_LATIN.search)
        return self.is_mostly((language.letter or _LETTER).search)

    def is_codes(self) -> bool:
        return self.is_mostly(_CODE.fullmatch)

    def is_bookkeeping(self) -> bool:
        """Numbers, dates, or serial numbers such as T1 and T2."""
        serials = map(_SERIAL.fullmatch, self.cells[:_SAMPLE_SIZE])
        steps = [
            a and b and (a[1], int(a[2]) + 1) == (b[1], int(b[2])) for a, b in pairwise(serials)
        ]
        return self.is_mostly(lambda cell: cell.isdigit() or _NUMBER.fullmatch(cell)) or 2 * sum(
            map(bool, steps)
        ) > len(steps)

    def is_tags(self, languages: Languages) -> bool:
        return any(self.is_mostly(language.names_same) for language in languages)

    def is_labels(self) -> bool:
        """Keys, parts of speech, or a few categories over and over."""
        repeats = len(self.cells) >= max(_MIN_ROWS_FOR_LABELS, 2 * len(set(self.cells)))
        return repeats or self.is_codes() or self.is_mostly(_PART_OF_SPEECH.fullmatch)

    def romanises(self, other: "Column") -> bool:
        """Whether it spells out another column's sounds, as pinyin does."""
        if not other.is_mostly(_NOT_LATIN.search):
            return False
        last = max(self.number, other.number)
        rows = [row for row in self.rows[:_SAMPLE_SIZE] if last < len(row)]
        alike = sum(_sound_alike(row[self.number], row[other.number]) for row in rows)
        return 2 * alike >= len(rows)


def guess_columns(columns: Sequence[Column], languages: Languages, has_notes: bool) -> list[int]:
    """The source's column and the target's, in a table without a header."""
    used = [column for column in columns if column.cells]
    credits = [column.number for column in used if column.is_mostly(_ATTRIBUTION.match)]
    text = [
        column
        for column in used
        if column.number not in credits
        and (len(used) == 2 or not (column.is_bookkeeping() or column.is_tags(languages)))
    ]
    if len(text) == 2:
        # If scripts cannot tell, the source is first, but Tatoeba's lists open with English.
        order = text[::-1] if credits and languages[1].code == "en" else text
        chosen = order[::-1] if _fit(order[::-1], languages) > _fit(order, languages) else order
        return [column.number for column in chosen]
    sources, targets = ([c.number for c in text if c.is_in(language)] for language in languages)
    if len(sources) == len(targets) == 1 and sources != targets:
        return sources + targets
    if has_notes and len(text) > 2:
        term, translation = text[:2]
        # The terms may all be abbreviations in another script, so that no column has their own.
        fits = all(
            column.number in fitting or not fitting
            for column, fitting in ((term, sources), (translation, targets))
        )
        has_rival = not all(column.is_labels() for column in text[2:])
        is_doubtful = _is_aside(term, translation) or _is_aside(translation, term)
        if fits and not (is_doubtful and has_rival):
            return [term.number, translation.number]
    raise DetgError(f"expected two columns of text, found {len(text)}")


def is_in_order(pair: Sequence[Column], languages: Languages) -> bool:
    """Whether the scripts show that the first column is the source and the second the target."""
    return _fit(pair, languages) > 0 and _fit(pair[::-1], languages) == 0


def is_reversed(pair: Sequence[Column], languages: Languages) -> bool:
    return is_in_order(pair[::-1], languages)


def _fit(pair: Sequence[Column], languages: Languages) -> int:
    return sum(
        column.is_in(language)
        for column, language in zip(pair, languages, strict=True)
        if language.letter and language.script != "Latn"
    )


def _is_aside(column: Column, partner: Column) -> bool:
    """Whether it seems to say something about its partner, and not to translate it."""
    return (column.is_labels() and not partner.is_labels()) or column.romanises(partner)


def _sound_alike(first: str, second: str) -> bool:
    a, b = (re.sub("[^a-z]", "", anyascii(text).lower()) for text in (first, second))
    return SequenceMatcher(None, a, b).ratio() >= _MIN_LIKENESS
