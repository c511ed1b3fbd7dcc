"""Lines of UTF-8 text. Only LF ends a line, so a stray CR or U+2028 shifts nothing."""

import gzip
import io
import lzma
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PosixPath
from typing import Any, BinaryIO

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_LINE_BYTES, MAX_SEGMENT_CHARACTERS, MAX_UNPACKED_BYTES
from fairseq_detg.storage.atomic import atomic_write
from fairseq_detg.text.quoting import added_quotes

COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}
STANDARD_INPUT = "standard input"

# Stands for the middle of an overlong cell, which it keeps too long for any segment. The comma
# is a reason for a spreadsheet to have quoted the cell.
OMISSION = "," + "_" * MAX_SEGMENT_CHARACTERS

_NOT_UTF8 = "this is not UTF-8; save the file as UTF-8"
_NOT_TEXT = "this is not text (NUL byte); save it as UTF-8"
_UNPACKING_ERRORS = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error)
_MIN_QUOTED_LINES = 3
_MAX_CELL_BYTES = 5 * MAX_SEGMENT_CHARACTERS  # more than a segment takes, less than csv refuses
_MAX_CELLS = 64
_KEPT_BYTES = 100


class TrainingPath(PosixPath):
    """A file of training pairs. Whatever reads it gets overlong lines shortened, not refused.

    Such a line keeps its place and its columns, and its pair is dropped later for its length.
    """


def decode_lines(stream: BinaryIO, name: str | Path, nfc: bool = True) -> Iterator[str]:
    """A BOM is dropped from any line, since joined files have several."""
    number = 0
    try:
        for number, raw in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 1), b""), 1):
            if len(raw) > _MAX_CELL_BYTES and isinstance(name, TrainingPath):
                line = _shortened(raw, stream)
            elif len(raw) > MAX_LINE_BYTES:
                raise FileError(name, number, f"the line is over {MAX_LINE_BYTES >> 20} MB long")
            else:
                line = raw.decode()
            line = line.removeprefix("\ufeff").rstrip("\r\n")
            if "\0" in line:
                raise FileError(name, number, _NOT_TEXT)
            yield unicodedata.normalize("NFC", line) if nfc else line
    except UnicodeDecodeError as error:
        raise FileError(name, number, _NOT_UTF8) from error
    except _UNPACKING_ERRORS as error:
        raise FileError(name, number + 1, f"cannot be decompressed: {error}") from error


def decode_text(data: bytes, name: str | Path) -> str:
    """A whole file, exactly as it is."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise FileError(name, 1 + data.count(b"\n", 0, error.start), _NOT_UTF8) from error
    if (at := text.find("\0")) >= 0:
        raise FileError(name, 1 + text.count("\n", 0, at), _NOT_TEXT)
    return text


def _shortened(start: bytes, stream: BinaryIO) -> str:
    """Reads the line to its end, piece by piece, and keeps only the ends of overlong cells."""
    line, piece = b"", start
    while piece:
        line = b"\t".join(map(_shortened_cell, (line + piece).split(b"\t", _MAX_CELLS)))
        piece = b"" if piece.endswith(b"\n") else stream.readline(MAX_LINE_BYTES)
    return line.decode()


def _shortened_cell(cell: bytes) -> bytes:
    if len(cell) <= _MAX_CELL_BYTES:
        return cell
    # A cut must split neither a character nor a spreadsheet's doubled quotation mark.
    head = cell[:_KEPT_BYTES].decode(errors="ignore").rstrip('"').encode()
    tail = cell[-_KEPT_BYTES:].lstrip(bytes(range(0x80, 0xC0))).lstrip(b'"')
    return head + OMISSION.encode() + tail


class _Limited(io.RawIOBase):
    """Stops a small compressed file from filling the memory."""

    def __init__(self, stream: io.BufferedIOBase, path: Path, limit: int) -> None:
        self._stream, self._path, self._limit = stream, path, limit

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._stream.tell() > self._limit:
            raise FileError(self._path, None, f"it unpacks to over {self._limit >> 20:,} MB")
        return self._stream.readinto1(buffer)


@contextmanager
def open_unpacked(path: Path, limit: int = MAX_UNPACKED_BYTES) -> Iterator[BinaryIO]:
    """Decompresses if the name ends in .gz or .xz."""
    unpack = COMPRESSED.get(path.suffix.lower())
    try:
        with (unpack or open)(path, "rb") as stream:
            yield io.BufferedReader(_Limited(stream, path, limit), 1 << 16) if unpack else stream
    except _UNPACKING_ERRORS as error:
        raise FileError(path, None, f"cannot be decompressed: {error}") from error


def read_lines(path: Path, nfc: bool = True) -> Iterator[str]:
    with open_unpacked(path) as stream:
        yield from decode_lines(stream, path, nfc)


def read_input(path: Path | None, nfc: bool = True) -> Iterator[str]:
    """Reads the file, or standard input if there is no path."""
    if path:
        return read_lines(path, nfc)
    # Not sys.stdin itself, which Python cannot close at exit while a thread waits on it.
    return decode_lines(open(sys.stdin.fileno(), "rb", closefd=False), STANDARD_INPUT, nfc)


def read_column(path: Path) -> list[str]:
    """Reads one side of a corpus. Lines that a spreadsheet has put in quotes are refused."""
    lines = list(read_lines(path))
    text = "\n".join(lines)
    if len(quoted := added_quotes(text)) >= _MIN_QUOTED_LINES:
        cause = "a spreadsheet seems to have quoted the lines; save both languages as one TSV file"
        raise FileError(path, 1 + text.count("\n", 0, quoted[0]), cause)
    return lines


def read_parallel_lines(path: Path, count: int, source: Path, unit: str = "trees") -> list[str]:
    """Reads one line for each of `count` source segments. Further blank lines are ignored."""
    lines = read_column(path)
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        cause = f"the file has {len(lines)} lines, but {source} has {count} {unit}"
        blank = next((number for number, line in enumerate(lines, 1) if not line.strip()), None)
        if blank and len(lines) > count:
            cause += f"; blank lines count, and the first is line {blank}"
        if len(lines) < count and unit == "lines":
            cause += "; blank lines count"
        if len(lines) < count and any("\r" in line for line in lines):
            cause += "; a CR alone does not end a line"
        raise FileError(path, min(len(lines), count) + 1, cause)
    return lines


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """Writes atomically, and compresses if the name ends in .gz or .xz."""
    with atomic_write(path) as file:
        if path.suffix in COMPRESSED:
            with COMPRESSED[path.suffix](file, "wb") as compressed:
                yield compressed
        else:
            yield file


def write_lines(path: Path, lines: Iterable[str], end: str = "\n") -> None:
    with writing(path) as file:
        file.writelines(f"{line}{end}".encode() for line in lines)
