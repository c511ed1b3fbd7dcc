"""Tables that are not text: spreadsheets, and JSON with a record on each line."""

import json
import logging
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
from fairseq_detg.text.table.pairs import pairs_in
from fairseq_detg.text.table.rows import Cells, trimmed

logger = logging.getLogger(__name__)

_MAX_COLUMNS = 100


def read_xlsx(
    path: Path, codes: tuple[str, str], columns: Sequence[int], has_notes: bool
) -> Bitext:
    """Every visible sheet with two columns is a table. A row's number stands for its line."""
    found = Bitext()
    for title, rows in _sheets(path):
        if any(len(row.cells) > 1 for row in rows):
            found.rows += pairs_in(Path(f"{path} [{title}]"), rows, codes, columns, has_notes)
        elif rows:
            logger.info("%s: the sheet %r is left out, as it has only one column", path, title)
    if not found.rows:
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
    sheet.reset_dimensions()  # some programs state them wrongly
    for number, values in enumerate(sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True), 1):
        if cells := trimmed(list(map(_text, values))):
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
                raise ValueError("expected one object on each line")
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise FileError(path, number, f"this is not JSON Lines: {cause}") from error
        if line.strip():
            yield number, record


def _text(value: object) -> str:
    return "" if isinstance(value, dict | list | None) else normalize("NFC", clean(str(value)))
