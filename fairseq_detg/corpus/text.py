"""Lines of UTF-8 text. Only LF ends a line, so a stray CR or U+2028 shifts nothing."""

import gzip
import lzma
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from fairseq_detg.errors import FileError
from fairseq_detg.storage import replacing

COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}


def decode_lines(stream: Iterable[bytes], name: str | Path) -> Iterator[str]:
    """In NFC, without line ends or byte order marks, which joined files have inside too."""
    number = 0
    try:
        for number, raw in enumerate(stream, 1):
            line = raw.decode().removeprefix("\ufeff").rstrip("\r\n")
            if "\0" in line:
                raise FileError(name, number, "this is not text (NUL byte); save it as UTF-8")
            yield unicodedata.normalize("NFC", line)
    except UnicodeDecodeError as error:
        raise FileError(name, number, "this is not UTF-8; save the file as UTF-8") from error
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise FileError(name, number + 1, f"cannot be decompressed: {error}") from error


def read_lines(path: Path) -> Iterator[str]:
    with COMPRESSED.get(path.suffix, open)(path, "rb") as stream:
        yield from decode_lines(stream, path)


def read_parallel_lines(path: Path, count: int, trees: Path) -> list[str]:
    """One line for each of `count` trees. Blank lines beyond the last tree are ignored."""
    lines = list(read_lines(path))
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        cause = f"the file has {len(lines)} lines, but {trees} has {count} trees"
        blank = next((number for number, line in enumerate(lines, 1) if not line.strip()), None)
        if blank and len(lines) > count:
            cause += f"; blank lines count, and the first is line {blank}"
        if len(lines) < count and any("\r" in line for line in lines):
            cause += "; a CR alone does not end a line"
        raise FileError(path, min(len(lines), count) + 1, cause)
    return lines


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """All or nothing, and compressed if the name says so."""
    with replacing(path) as file:
        if path.suffix in COMPRESSED:
            with COMPRESSED[path.suffix](file, "wb") as compressed:
                yield compressed
        else:
            yield file


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with writing(path) as file:
        file.writelines(f"{line}\n".encode() for line in lines)
