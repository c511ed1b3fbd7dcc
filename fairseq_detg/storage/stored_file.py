"""A memory-mapped file. Its contents stay the same even if another file takes its name."""

import mmap
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from fairseq_detg.storage.checksums import MAGIC, identity_of

# Huge pages make look-ups quicker. But a few look-ups would then read all of a large file.
_MAX_ON_HUGE_PAGES = 1 << 27


@dataclass(frozen=True)
class StoredFile:
    path: Path  # for messages
    data: bytes | mmap.mmap

    @classmethod
    def of(cls, source: "Path | StoredFile") -> "StoredFile":
        if isinstance(source, StoredFile):
            return source
        with source.open("rb") as file:
            if not os.fstat(file.fileno()).st_size:  # an empty file cannot be mapped
                return cls(source, b"")
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if len(data) <= _MAX_ON_HUGE_PAGES:
            with suppress(AttributeError, OSError):  # only Linux has them, and not every kernel
                data.madvise(mmap.MADV_HUGEPAGE)
        return cls(source, data)

    @property
    def has_checksums(self) -> bool:
        return self.data[: len(MAGIC)] == MAGIC

    @cached_property
    def identity(self) -> str:
        """A hash of the contents."""
        return identity_of(self.data)


class Folder(Protocol):
    """A `Path`, or a system that is open."""

    def __truediv__(self, name: str, /) -> Path | StoredFile: ...
