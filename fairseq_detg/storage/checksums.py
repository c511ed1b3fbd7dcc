"""The checksums that end a `.bin` file: one for each block of its body, and then its identity.

The identity is the hash of all blocks' hashes. Each block's checksum is its hash XOR the identity,
so a block proves that it belongs to this very file, and nothing else has to be read for that.
"""

import math
import mmap
from pathlib import Path
from typing import BinaryIO

import numpy as np
import xxhash

from fairseq_detg import _core
from fairseq_detg.errors import FileError

MAGIC = b"fairseq-detg 2\n"  # the first line of a file that has checksums
DAMAGED = "the file is truncated or damaged"

_BLOCK = _core.BLOCK_SIZE
_SUM = np.dtype("<u8")


class ChecksumWriter:
    def __init__(self, file: BinaryIO) -> None:
        self.size = 0
        self._file = file
        self._blocks: list[int] = []  # the hashes of the full blocks
        self._current = xxhash.xxh3_64()

    def write(self, data: bytes | memoryview) -> None:
        self._file.write(data)
        rest = memoryview(data)
        while rest:
            room = _BLOCK - self.size % _BLOCK
            part, rest = rest[:room], rest[room:]
            self._current.update(part)
            self.size += len(part)
            if len(part) == room:
                self._blocks.append(self._current.intdigest())
                self._current.reset()

    def finish(self) -> None:
        last = [self._current.intdigest()] if self.size % _BLOCK else []
        hashes = np.array([*self._blocks, *last], _SUM)
        identity = np.uint64(xxhash.xxh3_64_intdigest(hashes.tobytes()))
        self._file.write(np.append(hashes ^ identity, identity).astype(_SUM).tobytes())


def identity_of(data: bytes | mmap.mmap) -> str:
    """A hash of the file. One with checksums ends with it; any other must be read whole."""
    has_checksums = data[: len(MAGIC)] == MAGIC
    return f"{_stated_identity(data) if has_checksums else xxhash.xxh3_64_intdigest(data):016x}"


def blocks_of(path: Path, data: bytes | mmap.mmap) -> _core.Blocks:
    """The core hands out no part of a block before `verify` has passed it."""
    count = math.ceil((len(data) - _SUM.itemsize) / (_BLOCK + _SUM.itemsize))
    body = memoryview(data)[: -_SUM.itemsize * (count + 1)]
    checksums, identity = np.frombuffer(data, _SUM, count, len(body)), _stated_identity(data)

    def verify(number: int) -> None:
        found = xxhash.xxh3_64_intdigest(body[number * _BLOCK : (number + 1) * _BLOCK])
        if number >= count or found ^ identity != int(checksums[number]):
            raise FileError(path, None, DAMAGED)

    return _core.Blocks(np.frombuffer(data, np.uint8), verify)


def _stated_identity(data: bytes | mmap.mmap) -> int:
    return int.from_bytes(data[-_SUM.itemsize :], "little")
