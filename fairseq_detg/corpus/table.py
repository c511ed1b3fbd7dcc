"""Tab-separated pairs, as Tatoeba exports them and as spreadsheets save them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from babel import Locale, localedata

from fairseq_detg.corpus.languages import Language
from fairseq_detg.corpus.quoting import added_quotes
from fairseq_detg.corpus.scripts import clean
from fairseq_detg.corpus.text import read_lines
from fairseq_detg.errors import FileError

_ATTRIBUTION = re.compile(r"CC[- ]?(BY|0)\b|Attribution:", re.IGNORECASE)
_TITLES = ({"source", "src", "term", "原文", "术语"}, {"target", "tgt", "translation", "译文"})


@dataclass(frozen=True)
class Row:
    line: int
    source: str
    target: str


def read_pairs(
    path: Path, codes: tuple[str, str], columns: Sequence[int] = (), has_notes: bool = False
) -> list[Row]:
    """One for each row but the header, blank ones too. `codes` are the two languages.

    `columns` count from 1. With `has_notes`, a row may have further cells of any kind.
    """
    rows = list(_rows(path))
    while rows and not rows[-1][1]:
        rows.pop()
    filled = [(line, cells) for line, cells in rows if cells]
    if not filled:
        raise FileError(path, None, "the file has no rows")
    widths = Counter(len(cells) for _, cells in filled if len(cells) > 1)
    if not widths:
        cause = "expected columns with tabs between them; save the file as tab-separated text"
        raise FileError(path, filled[0][0], cause)
    width = max(widths, key=lambda size: (widths[size], -size))

    first = next(row for row in filled if len(row[1]) > 1)
    named = _columns_in_header(first[1], codes)
    if named:
        rows, width = rows[rows.index(first) + 1 :], len(first[1])
    for line, cells in rows:
        if len(cells) > width and (not has_notes or _splits_a_quotation(cells)):
            cause = f"expected {width} columns, found {len(cells)}; is there a tab in a sentence?"
            raise FileError(path, line, cause)
    if columns and max(columns) > width:
        raise FileError(path, None, f"there is no column {max(columns)}, only {width}")
    chosen = [column - 1 for column in columns] or named
    source, target = chosen or _guess_columns(path, [c for _, c in filled], width, codes, has_notes)
    return [Row(line, _cell(cells, source), _cell(cells, target)) for line, cells in rows]


def _splits_a_quotation(cells: list[str]) -> bool:
    return any(cell.startswith('"') and cell.count('"') % 2 for cell in cells[:-1])


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """With their line numbers, and without empty cells at the end."""
    lines = [line.rstrip(" \u00a0") for line in read_lines(path)]
    if len(lines) == 1 and "\r" in lines[0]:
        raise FileError(path, 1, "a CR alone does not end a line; save it with LF or CRLF")
    reader = csv.reader(
        (line.replace("\r", " ") + "\n" for line in lines),
        delimiter="\t",
        quoting=csv.QUOTE_MINIMAL if added_quotes("\n".join(lines)) else csv.QUOTE_NONE,
    )
    start = 1
    try:
        for raw in reader:
            cells = [clean(cell) for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise FileError(path, start, str(error)) from error


def _columns_in_header(cells: list[str], codes: tuple[str, str]) -> list[int]:
    found = []
    for code, titles in zip(codes, _TITLES, strict=True):
        known = titles | {code.lower()} | _names(Language.of(code).code, codes)
        found += [column for column, cell in enumerate(cells) if cell.lower() in known][:1]
    return found if len(set(found)) == 2 else []


def _names(code: str, readers: tuple[str, str]) -> set[str]:
    found = {code}
    for reader in ("en", *(Language.of(tag).code for tag in readers)):
        if localedata.exists(reader):
            name = Locale(reader).languages.get(code, code).lower()
            found |= {name, name.replace("语", "文")}
    return found


def _guess_columns(
    path: Path, rows: list[list[str]], width: int, codes: tuple[str, str], has_notes: bool
) -> list[int]:
    columns = [[cell for cell in cells if cell] for cells in zip_longest(*rows)][:width]

    def is_mostly(test: Callable[[str], object], column: int) -> bool:
        return 2 * sum(bool(test(cell)) for cell in columns[column]) > len(columns[column])

    used = [column for column in range(width) if columns[column]]
    credits = [column for column in used if is_mostly(_ATTRIBUTION.match, column)]
    text = [
        c for c in used if c not in credits and (len(used) == 2 or not is_mostly(str.isdigit, c))
    ]
    if len(text) < 2 or (len(text) > 2 and not has_notes):
        cause = (
            f"expected two columns of text, found {len(text)}; name them in a header row, "
            f"as {codes[0]} and {codes[1]}"
        )
        raise FileError(path, None, cause)

    def fit(order: list[int]) -> int:
        scripts = (
            each.letter if each.script != "Latn" else None for each in map(Language.of, codes)
        )
        pairs = zip(scripts, order, strict=True)
        return sum(is_mostly(script.search, column) for script, column in pairs if script)

    # If scripts cannot tell, the source is first. But Tatoeba's credited lists open with English.
    order = text[1::-1] if credits and codes[1] == "en" else text[:2]
    return max(order, order[::-1], key=fit)
