"""Terms whose translations the user has fixed."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

import regex

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.text.constraints.source import Constraint, Place
from fairseq_detg.text.scripts import UNSPACED, clean, narrow

MAX_TERM_CHARACTERS = 500

# What terms are matched by: words, and single characters where a script has no spaces.
_UNIT = regex.compile(rf"(?:(?![{UNSPACED}])\w)+|\S")


class Glossary:
    def __init__(self, terms: Mapping[str, str] | None = None) -> None:
        self._translations: dict[str, str] = {}  # by the keys of a term's units, joined
        self._terms: dict[str, str] = {}  # as they were written
        for term, translation in (terms or {}).items():
            self._add(clean(term), clean(translation))

    @classmethod
    def read(cls, path: Path, languages: tuple[str, str]) -> "Glossary":
        from fairseq_detg.text.bitext.reading import read_bitext  # slow to import

        glossary = cls()
        for row in read_bitext(path, languages, has_notes=True).rows:
            is_comment = row.source.startswith("#") and not row.target
            try:
                if (row.source or row.target) and not is_comment:
                    glossary._add(row.source, row.target)
            except DetgError as error:
                raise FileError(row.path, row.line, str(error)) from error
        return glossary

    def add_spellings(self, variants: Callable[[str], list[str]]) -> None:
        """Before the first `find`. A term that is written in that very way comes first."""
        for term, translation in self._terms.items():
            for variant in variants(term):
                self._translations.setdefault(_term_key(variant), translation)

    def find(self, text: str) -> Iterator[tuple[Place, Constraint]]:
        """Every occurrence, overlapping ones too. Case and spacing do not matter."""
        units = list(_UNIT.finditer(text)) if self._translations else []
        keys = [_key(unit[0]) for unit in units]
        for first, unit in enumerate(units):
            key = ""
            for last in range(first, len(units)):
                key += keys[last]
                if not self._starts_a_term(key):
                    break
                if key in self._translations:
                    place = unit.start(), units[last].end()
                    yield place, Constraint(self._translations[key], "glossary")

    @cached_property
    def _sorted_keys(self) -> list[str]:
        return sorted(self._translations)

    def _starts_a_term(self, key: str) -> bool:
        """A set of all prefixes would grow with the square of a term's length."""
        at = bisect_left(self._sorted_keys, key)
        return at < len(self._sorted_keys) and self._sorted_keys[at].startswith(key)

    def _add(self, term: str, translation: str) -> None:
        if not term or not translation:
            raise DetgError(
                f"{term or translation!r} stands alone: expected a term, a tab and its translation"
            )
        if max(len(term), len(translation)) > MAX_TERM_CHARACTERS:
            raise DetgError(f"a term or its translation has over {MAX_TERM_CHARACTERS} characters")
        self._terms[term] = translation
        earlier = self._translations.setdefault(_term_key(term), translation)
        if earlier != translation:
            raise DetgError(f"{term!r} has two translations, {earlier!r} and {translation!r}")


def _term_key(term: str) -> str:
    return "".join(map(_key, _UNIT.findall(narrow(term))))


def _key(unit: str) -> str:
    """It ends in a space, so that one word is no prefix of a longer one."""
    return unit.casefold().replace("’", "'") + " "
