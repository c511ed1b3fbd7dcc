"""Terms whose translations the user has fixed."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import regex

from fairseq_detg.corpus.scripts import UNSPACED, clean, narrow
from fairseq_detg.corpus.table import read_pairs
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.wording.source import Place, Wording

MAX_TERM_CHARACTERS = 500

# What terms are matched by: words, and single characters where a script has no spaces.
_UNIT = regex.compile(rf"(?:(?![{UNSPACED}])\w)+|\S")
_Key = tuple[str, ...]


class Glossary:
    def __init__(self, terms: Mapping[str, str] | None = None) -> None:
        self._translations: dict[_Key, str] = {}
        self._prefixes: set[_Key] = set()
        for term, translation in (terms or {}).items():
            self._add(clean(term), clean(translation))

    @classmethod
    def read(cls, path: Path, languages: tuple[str, str]) -> "Glossary":
        glossary = cls()
        for row in read_pairs(path, languages, has_notes=True):
            is_comment = row.source.startswith("#") and not row.target
            try:
                if (row.source or row.target) and not is_comment:
                    glossary._add(row.source, row.target)
            except DetgError as error:
                raise FileError(path, row.line, str(error)) from error
        return glossary

    def find(self, text: str) -> Iterator[tuple[Place, Wording]]:
        """Every occurrence, overlapping ones too. Case and spacing do not matter."""
        units = list(_UNIT.finditer(text)) if self._translations else []
        folded = [_folded(unit[0]) for unit in units]
        for first, unit in enumerate(units):
            last = first
            while last < len(units) and (key := tuple(folded[first : last + 1])) in self._prefixes:
                if key in self._translations:
                    place = unit.start(), units[last].end()
                    yield place, Wording(self._translations[key], "glossary")
                last += 1

    def _add(self, term: str, translation: str) -> None:
        if not term or not translation:
            raise DetgError(
                f"{term or translation!r} stands alone: expected a term, a tab and its translation"
            )
        if max(len(term), len(translation)) > MAX_TERM_CHARACTERS:
            raise DetgError(f"a term or its translation has over {MAX_TERM_CHARACTERS} characters")
        key = tuple(map(_folded, _UNIT.findall(narrow(term))))
        earlier = self._translations.setdefault(key, translation)
        if earlier != translation:
            raise DetgError(f"{term!r} has two translations, {earlier!r} and {translation!r}")
        self._prefixes.update(key[:size] for size in range(1, len(key) + 1))


def _folded(unit: str) -> str:
    return unit.casefold().replace("’", "'")
