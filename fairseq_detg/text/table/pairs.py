"""Pairs in a table, as Tatoeba exports them and as spreadsheets save them."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.text.languages import Language
from fairseq_detg.text.table.columns import Column, Languages, guess_columns, is_in_order
from fairseq_detg.text.table.header import Header
from fairseq_detg.text.table.rows import NO_TABS, Cells, is_named_csv, read_rows

logger = logging.getLogger(__name__)

_MAX_ROWS_ABOVE_HEADER = 5


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    source: str
    target: str


def read_pairs(
    path: Path, codes: tuple[str, str], columns: Sequence[int] = (), has_notes: bool = False
) -> list[Row]:
    """Returns every row but the header, blank ones too. `codes` are the two languages.

    `columns` count from 1. With `has_notes`, a row may have further cells of any kind.
    """
    rows, separator = read_rows(path)
    if not any(len(row.cells) > 1 for row in rows):
        raise FileError(path, next((row.line for row in rows if row.cells), None), NO_TABS)
    may_be_text = separator != "\t" and not is_named_csv(path)
    return pairs_in(path, rows, codes, columns, has_notes, may_be_text=may_be_text)


def pairs_in(
    path: Path,
    rows: list[Cells],
    codes: tuple[str, str],
    columns: Sequence[int],
    has_notes: bool,
    head: Cells | None = None,
    may_be_text: bool = False,
) -> list[Row]:
    """As `read_pairs`. Without `head`, a header is looked for among the rows."""
    languages = Language.of(codes[0]), Language.of(codes[1])
    head = head or _find_header(path, rows, languages)
    if head:
        # Tables that were joined end to end repeat it.
        rows = [row for row in rows if row.line > head.line and row.cells != head.cells]
    split = [row.cells for row in rows if len(row.cells) > 1]
    width = len(head.cells) if head else _usual_width(split)
    _refuse_wider_rows(path, rows, width, has_notes)
    if columns and max(columns) > width:
        raise FileError(path, None, f"there is no column {max(columns)}, only {width}")

    contents = [Column.of(split, number) for number in range(width)]
    if head and split and min(map(len, split)) > width and contents[0].is_bookkeeping():
        raise FileError(path, head.line, "the header has no cell for the column of row numbers")
    try:
        if columns:
            source, target = (column - 1 for column in columns)
        elif head:
            source, target = Header(head.cells, languages).choose(contents)
        else:
            source, target = guess_columns(contents, languages, has_notes)
    except DetgError as error:
        advice = f"name the two columns in a header row, as {codes[0]} and {codes[1]}"
        raise FileError(path, head.line if head else None, f"{error}; {advice}") from error
    if head and columns:
        logger.info("%s, line %d is taken for a header", path, head.line)

    # Plain sentences with a comma each would pass for two columns.
    is_table = head or not may_be_text
    if not is_table and not is_in_order([contents[source], contents[target]], languages):
        raise FileError(path, next(row.line for row in rows if row.cells), NO_TABS)
    return [Row(path, line, _cell(cells, source), _cell(cells, target)) for line, cells in rows]


def has_header(path: Path, rows: list[Cells], codes: tuple[str, str]) -> bool:
    return bool(_find_header(path, rows, (Language.of(codes[0]), Language.of(codes[1]))))


def _find_header(path: Path, rows: list[Cells], languages: Languages) -> Cells | None:
    """Only a title may stand above it, which is narrower than the table."""
    split = [row for row in rows if len(row.cells) > 1][: _MAX_ROWS_ABOVE_HEADER + 1]
    headers = [Header(_unrepeated(row, split), languages) for row in split]
    for number, row in enumerate(split):
        if headers[number].is_certain:
            for above in split[:number]:
                if len(above.cells) >= len(row.cells):
                    cause = (
                        f"this row stands above the header in line {row.line}; move or remove it"
                    )
                    raise FileError(path, above.line, cause)
            return row
    return split[0] if headers[0].is_likely else None


def _unrepeated(row: Cells, rows: list[Cells]) -> list[str]:
    """Some exports put the languages' tags into every row, which makes no row a header."""
    others = [other.cells for other in rows if other.cells != row.cells]
    return [
        "" if others and all(_cell(cells, column) == cell for cells in others) else cell
        for column, cell in enumerate(row.cells)
    ]


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda size: (widths[size], -size))


def _refuse_wider_rows(path: Path, rows: list[Cells], width: int, has_notes: bool) -> None:
    for line, cells in rows:
        if len(cells) > width and (not has_notes or _splits_a_quotation(cells)):
            cause = f"expected {width} columns, found {len(cells)}; is there a tab in a sentence?"
            raise FileError(path, line, cause)


def _splits_a_quotation(cells: list[str]) -> bool:
    return any(cell.startswith('"') and cell.count('"') % 2 for cell in cells[:-1])


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""
