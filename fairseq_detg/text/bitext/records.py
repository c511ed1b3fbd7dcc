"""Tables that are not text: spreadsheets, and JSON with a record on each line."""

import json
import logging
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_UNPACKED_BYTES
from fairseq_detg.text.archives import open_zip
from fairseq_detg.text.bitext.entries import Bitext, LanguagePair
from fairseq_detg.text.lines import read_lines
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.table.pairs import has_header, pairs_in
from fairseq_detg.text.table.rows import Cells, trimmed

logger = logging.getLogger(__name__)

_MAX_COLUMNS = 100
_NOT_JSON_LINES = "this is not JSON Lines: expected one whole object on each line"
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # left where a program has cut an emoji in two


def read_xlsx(
    path: Path, codes: tuple[str, str], columns: Sequence[int], has_notes: bool
) -> Bitext:
    """Every visible sheet with two columns is a table. A row's number stands for its line."""
    found, tables = Bitext(), {}
    for title, rows in _sheets(path):
        if any(len(row.cells) > 1 for row in rows):
            tables[Path(f"{path} [{title}]")] = rows
        elif rows:
            logger.info("%s: the sheet %r is left out, as it has only one column", path, title)
    # Beside a sheet that names the languages, one that does not is mostly a page of remarks.
    headed = [name for name, rows in tables.items() if has_header(name, rows, codes)]
    for name, rows in tables.items():
        if name in headed or not headed:
            found.add_rows(pairs_in(name, rows, codes, columns, has_notes))
        else:
            logger.info("%s is left out, as it has no header and another sheet has one", name)
    if not tables:
        raise FileError(path, None, "no sheet has two columns of text")
    return found


def _sheets(path: Path) -> list[tuple[str, list[Cells]]]:
    from openpyxl import load_workbook  # slow to import

    with open_zip(path, path, MAX_UNPACKED_BYTES), path.open("rb") as file:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about styles and extensions
                book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
                visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
                return [(sheet.title, list(_rows(sheet))) for sheet in visible]
        except Exception as error:  # openpyxl's exceptions have no common base of their own
            raise FileError(path, None, f"this is not a readable XLSX file: {error}") from error


def _rows(sheet: Any) -> Iterator[Cells]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state them wrongly
    for number, values in enumerate(sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True), 1):
        texts = (unescape(value) if isinstance(value, str) else value for value in values)
        if cells := trimmed(list(map(_text, texts))):
            yield Cells(number, cells)


def read_jsonl(
    path: Path, codes: tuple[str, str], columns: Sequence[int], has_notes: bool
) -> Bitext:
    """Hugging Face puts the languages under `translation`. Other keys are read as a header."""
    found, languages = Bitext(), LanguagePair(codes)
    keys: dict[str, None] = {}
    others: list[tuple[int, dict[str, Any]]] = []
    for number, record in _records(path):
        if isinstance(texts := record.get("translation"), dict):
            if all(isinstance(texts.get(key), list) for key in ("language", "translation")):
                texts = dict(zip(map(str, texts["language"]), texts["translation"], strict=False))
            source, target = (_text(texts.get(tag)) for tag in languages.among(texts) or ("", ""))
            found.add(path, number, source, target)
        else:
            keys.update(dict.fromkeys(record))
            others.append((number, record))
            if len(keys) > _MAX_COLUMNS:
                raise FileError(path, number, f"the records have over {_MAX_COLUMNS} keys")
    if not others:
        languages.require_some(path)
        return found
    if found.rows or found.left_out:
        raise FileError(
            path, others[0][0], 'unlike other records, this has no "translation" object'
        )
    rows = [Cells(n, [_text(record.get(key)) for key in keys]) for n, record in others]
    for row in pairs_in(path, rows, codes, columns, has_notes, Cells(0, list(keys))):
        found.add(path, row.line, row.source, row.target)
    return found


def _records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(read_lines(path), 1):
        try:
            if line.strip() and not isinstance(record := json.loads(line), dict):
                raise ValueError("another kind of value")
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise FileError(path, number, f"{_NOT_JSON_LINES} ({cause})") from error
        if line.strip():
            yield number, record


def _text(value: object) -> str:
    if isinstance(value, dict | list | None):
        return ""
    return normalize("NFC", clean(_HALF_CHARACTER.sub("\ufffd", str(value))))
