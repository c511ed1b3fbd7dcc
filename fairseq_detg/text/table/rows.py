"""A table's cells, whether tabs, commas or semicolons stand between them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_detg.errors import FileError
from fairseq_detg.text.lines import read_lines
from fairseq_detg.text.quoting import added_quotes
from fairseq_detg.text.scripts import clean

NO_TABS = "expected columns with tabs between them; save the file as tab-separated text"

_OTHER_SEPARATORS = ",;"
_EXCEL_HINT = re.compile(r'"?sep=[,;\t]"?')


class Cells(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end


def read_rows(path: Path) -> tuple[list[Cells], str]:
    """The rows up to the last that has any text, and the separator."""
    lines = list(read_lines(path))
    if len(lines) == 1:  # Spreadsheets on older Macs end each row with a CR alone.
        lines = lines[0].split("\r")
    lines = [line.rstrip(" \u00a0") for line in lines]
    if _EXCEL_HINT.fullmatch(lines[0] if lines else ""):
        lines[0] = ""
    tabbed = sum("\t" in line.rstrip("\t") for line in lines)
    # In a CSV file, a few tabs are a part of the text.
    if tabbed and not (is_named_csv(path) and _has_stray_tabs(path, lines, tabbed)):
        separator = "\t"
        quoting = csv.QUOTE_MINIMAL if added_quotes("\n".join(lines)) else csv.QUOTE_NONE
    else:
        separator, quoting = _separator(path, lines), csv.QUOTE_MINIMAL
    rows = []
    for line, cells in _records(path, lines, delimiter=separator, quoting=quoting):
        rows.append(Cells(line, trimmed([clean(cell) for cell in cells])))
    while rows and not rows[-1].cells:
        rows.pop()
    return rows, separator


def is_named_csv(path: Path) -> bool:
    return ".csv" in path.name.lower()


def _has_stray_tabs(path: Path, lines: list[str], tabbed: int) -> bool:
    if 2 * tabbed > sum(bool(line.strip()) and not line.startswith("#") for line in lines):
        return False
    try:
        return bool(_separator(path, lines))
    except FileError:
        return False


def _separator(path: Path, lines: list[str]) -> str:
    """The one that gives every row as many cells. Sentences have commas of their own."""
    first = next((number for number, line in enumerate(lines, 1) if clean(line)), None)
    if not first:
        raise FileError(path, None, "the file has no rows")
    fitting, fault = [], FileError(path, first, NO_TABS)
    for separator in _OTHER_SEPARATORS:
        try:
            records = list(_records(path, lines, delimiter=separator, strict=True))
        except FileError:
            continue
        # A row of one cell may be a title or a comment.
        split = [row for row in records if len(row.cells) > 1 and any(map(clean, row.cells))]
        if 2 * len(split) < sum(any(map(clean, row.cells)) for row in records):
            continue
        ((width, _),) = Counter(len(row.cells) for row in split).most_common(1)
        if odd := next((row for row in split if len(row.cells) != width), None):
            cause = f"expected {width} columns with {separator!r} between them, or tabs"
            fault = FileError(path, odd.line, f"{cause}; found {len(odd.cells)}")
        else:
            fitting.append(separator)
    if len(fitting) != 1:
        raise fault
    return fitting[0]


def _records(path: Path, lines: list[str], **dialect: Any) -> Iterator[Cells]:
    reader = csv.reader((line.replace("\r", " ") + "\n" for line in lines), **dialect)
    start = 1
    try:
        for cells in reader:
            yield Cells(start, cells)
            start = reader.line_num + 1
    except csv.Error as error:
        raise FileError(path, start, str(error)) from error


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells
