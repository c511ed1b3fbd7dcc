"""Opens zip files, which XLSX and DOCX also are, but none that would unpack to too much."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

from fairseq_detg.errors import FileError

_MAX_MEMBERS = 10_000


@contextmanager
def open_zip(source: Path | BinaryIO, name: str | Path, limit: int) -> Iterator[ZipFile]:
    """`limit` is in bytes. zipfile gives no more of a member than the size that it declares."""
    try:
        with ZipFile(source) as archive:
            members = archive.infolist()
            if len(members) > _MAX_MEMBERS:
                raise FileError(name, None, f"it holds over {_MAX_MEMBERS:,} files")
            if sum(member.file_size for member in members) > limit:
                raise FileError(name, None, f"it unpacks to over {limit >> 20:,} MB")
            if any(member.flag_bits & 1 for member in members):
                raise FileError(name, None, "it is encrypted; save it without a password")
            yield archive
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise FileError(name, None, f"it cannot be unpacked: {error}") from error
