"""What all readers of pairs share: the result, and the choice among a file's languages."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from fairseq_detg.errors import FileError
from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.table.pairs import Row
from fairseq_detg.text.xml import Element, name_of

UNTRANSLATED, FUZZY = "untranslated", "fuzzy"

# In TMX and XLIFF, these hold a document's own markup or stand for it.
_HALVES = {"bpt", "ept", "bx", "ex", "sc", "ec", "sm", "em", "it", ""}
_POINTS = {"ph", "x", "ut", "cp"}


@dataclass
class Bitext:
    rows: list[Row] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # how many entries, by cause

    def add(self, path: Path, line: int, source: str, target: str, is_fuzzy: bool = False) -> None:
        source, target = (normalize("NFC", clean(side)) for side in (source, target))
        if source and target and not is_fuzzy:
            self.rows.append(Row(path, line, source, target))
        else:
            self.left_out[FUZZY if source and target else UNTRANSLATED] += 1

    def add_rows(self, rows: Iterable[Row]) -> None:
        """Of a table, in which a blank row or a comment is no entry."""
        for row in rows:
            if row.target or (row.source and not row.source.startswith("#")):
                self.add(row.path, row.line, row.source, row.target)

    def extend(self, other: "Bitext") -> None:
        self.rows += other.rows
        self.left_out += other.left_out


class LanguagePair:
    """Picks the source and the target among the language tags of one file's entries."""

    def __init__(self, codes: tuple[str, str]) -> None:
        self._languages = [Language.of(code) for code in codes]
        self._chosen: dict[tuple[str, ...], tuple[str, str] | None] = {}

    def among(self, tags: Collection[str]) -> tuple[str, str] | None:
        if (key := tuple(tags)) not in self._chosen:
            source, target = (language.closest(key) for language in self._languages)
            self._chosen[key] = (source, target) if source and target and source != target else None
        return self._chosen[key]

    def require_some(self, path: Path) -> None:
        """Refuses a file in which no entry has both languages."""
        if not any(self._chosen.values()):
            found = ", ".join(sorted({tag for tags in self._chosen for tag in tags if tag})[:20])
            source, target = (language.tag for language in self._languages)
            cause = f"no entry has both {source} and {target}"
            raise FileError(path, None, f"{cause}; its languages are {found}" if found else cause)


def plain_text(element: Element | None) -> str:
    """Without its inline codes. One that stands alone, such as a line break, leaves a space."""
    if element is None:
        return ""
    parts = [element.text or ""]
    for inner in element:
        name = name_of(inner)
        parts += ["" if name in _HALVES else " " if name in _POINTS else plain_text(inner)]
        parts.append(inner.tail or "")
    return "".join(parts)
