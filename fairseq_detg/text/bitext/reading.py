"""Reads pairs from a file of any format, which its name tells."""

import logging
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.limits import MAX_UNPACKED_BYTES
from fairseq_detg.text.archives import open_zip
from fairseq_detg.text.bitext.entries import Bitext, LanguagePair
from fairseq_detg.text.bitext.formats import format_of
from fairseq_detg.text.bitext.po import read_po
from fairseq_detg.text.bitext.records import read_jsonl, read_xlsx
from fairseq_detg.text.bitext.tmx import read_tbx, read_tmx
from fairseq_detg.text.bitext.xliff import read_xliff
from fairseq_detg.text.lines import read_column, read_parallel_lines
from fairseq_detg.text.table.pairs import read_pairs

logger = logging.getLogger(__name__)

_WITH_LANGUAGES = {"tmx": read_tmx, "tbx": read_tbx, "xliff": read_xliff, "po": read_po}
_WITH_COLUMNS = {"xlsx": read_xlsx, "jsonl": read_jsonl}


def read_bitext(
    path: Path, codes: tuple[str, str], columns: Sequence[int] = (), has_notes: bool = False
) -> Bitext:
    """`codes` are the two languages. The other arguments are for tables: see `read_pairs`."""
    found = _read(path, codes, columns, has_notes)
    if found.left_out:
        counts = " and ".join(f"{count:,} {cause}" for cause, count in found.left_out.items())
        logger.info("%s: %s entries are left out", path, counts)
    return found


def _read(path: Path, codes: tuple[str, str], columns: Sequence[int], has_notes: bool) -> Bitext:
    form = format_of(path)
    if form in _WITH_LANGUAGES:
        return _WITH_LANGUAGES[form](path, codes)
    if form in _WITH_COLUMNS:
        return _WITH_COLUMNS[form](path, codes, columns, has_notes)
    if form == "zip":
        return _read_zip(path, codes, columns, has_notes)
    rows = read_pairs(path, codes, columns, has_notes)
    if form != "csv":  # further references may go by the rows of a TSV file, so all of them stay
        return Bitext(rows)
    (found := Bitext()).add_rows(rows)
    return found


def _read_zip(
    path: Path, codes: tuple[str, str], columns: Sequence[int], has_notes: bool
) -> Bitext:
    found = Bitext()
    with open_zip(path, path, MAX_UNPACKED_BYTES) as archive:
        for names in _sets(archive.namelist(), codes, path):
            with tempfile.TemporaryDirectory() as folder:
                # A member's own folders are no part of the path that it is written to.
                files = [type(path)(folder, PurePosixPath(name).name) for name in names]
                for name, file in zip(names, files, strict=True):
                    with archive.open(name) as member, file.open("wb") as copy:
                        shutil.copyfileobj(member, copy)
                try:
                    is_text = len(files) == 2
                    own = (
                        _read_text(*files)
                        if is_text
                        else _read(files[0], codes, columns, has_notes)
                    )
                except DetgError as error:
                    raise DetgError(str(error).replace(folder, str(path))) from error
            inner = path / files[0].name
            found.extend(Bitext([replace(row, path=inner) for row in own.rows], own.left_out))
    return found


def _sets(members: list[str], codes: tuple[str, str], path: Path) -> list[Sequence[str]]:
    """Each is one file of pairs, or two of text that differ in their suffix, as OPUS has them."""
    sets: list[Sequence[str]] = []
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    for name in members:
        member = PurePosixPath(name)
        if name.endswith("/") or not member.name or member.name.startswith("."):
            continue
        if format_of(Path(name)) not in (None, "zip"):
            sets.append([name])
        else:
            plain = PurePosixPath(name.removesuffix(".txt"))
            texts[str(plain.with_name(plain.stem))][plain.suffix[1:]] = name
    languages = LanguagePair(codes)
    for by_tag in texts.values():
        sets += [[by_tag[tag] for tag in tags] for tags in [languages.among(by_tag)] if tags]
    # Beside other files of pairs, a JSON file mostly describes them.
    sets = [names for names in sets if not names[0].lower().endswith(".json")] or sets
    if not sets:
        cause = f"it holds no file of pairs, and no two files NAME.{codes[0]} and NAME.{codes[1]}"
        raise FileError(path, None, cause)
    return sets


def _read_text(source: Path, target: Path) -> Bitext:
    found, lines = Bitext(), read_column(source)
    while lines and not lines[-1].strip():
        lines.pop()
    translations = read_parallel_lines(target, len(lines), source, "lines")
    for number, pair in enumerate(zip(lines, translations, strict=True), 1):
        found.add(source, number, *pair)
    return found
