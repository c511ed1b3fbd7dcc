"""Versioned files of named arrays, read by memory map."""

import json
import math
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

from fairseq_detg import _core
from fairseq_detg.errors import FileError
from fairseq_detg.storage.atomic import atomic_write
from fairseq_detg.storage.checksums import DAMAGED, MAGIC, ChecksumWriter, blocks_of
from fairseq_detg.storage.stored_file import StoredFile
from fairseq_detg.storage.versions import check_version

Array = NDArray[Any]
Arrays = dict[str, Array]
# An array that is not verified yet comes with its file's blocks, which the core checks as it reads.
LazyArray = Array | tuple[Array, _core.Blocks]

# Version 1 has no number in its first line and no checksums. Its arrays are flat, with a length in
# place of a shape, and its records are plain bytes.
_CONTAINER_VERSION = 2
_HEAD = re.compile(rb"fairseq-detg(?: ([0-9]{1,9}))?\n(.*\n)?")
_ALIGNMENT = 64


def verified(array: LazyArray) -> Array:
    if not isinstance(array, tuple):
        return array
    values, blocks = array
    blocks.check(values)
    return values


def _describe(array: Array, earlier_bytes: int) -> tuple[object, list[int]]:
    """The dtype, as a `.npy` file spells it, and the shape, with any rows written earlier."""
    shape = list(array.shape)
    if earlier_bytes:
        shape[0] += earlier_bytes // (array.itemsize * math.prod(shape[1:]))
    return dtype_to_descr(array.dtype), shape


@dataclass(frozen=True)
class ArrayFormat:
    """A file has a magic line, a line of JSON that lists the arrays, the arrays, and checksums.

    Each array starts at a multiple of 64 bytes.
    """

    kind: str
    version: int
    oldest: int = 1  # the earliest version that is still read

    def save(self, path: Path, arrays: Mapping[str, Array], beginnings: Path | None = None) -> None:
        """A file in `beginnings` holds the first part of the array that has its name."""
        files = {file.name: file for file in beginnings.iterdir()} if beginnings else {}
        earlier = {name: file.stat().st_size for name, file in files.items()}
        listing = {name: _describe(array, earlier.get(name, 0)) for name, array in arrays.items()}
        header = {"kind": self.kind, "version": self.version, "arrays": listing}
        with atomic_write(path) as file:
            writer = ChecksumWriter(file)
            writer.write(MAGIC + json.dumps(header).encode() + b"\n")
            for name, array in arrays.items():
                writer.write(bytes(-writer.size % _ALIGNMENT))
                if name in files:
                    with files[name].open("rb") as beginning:
                        shutil.copyfileobj(beginning, writer, 1 << 22)
                    files[name].unlink()
                writer.write(array.ravel().view(np.uint8).data)
            writer.finish()

    def load(self, source: Path | StoredFile) -> Arrays:
        """Verifies the whole file."""
        return {name: verified(array) for name, array in self.load_lazily(source).items()}

    def load_lazily(self, source: Path | StoredFile) -> dict[str, LazyArray]:
        """Verifies only the header, so that a larger file takes no longer to open."""
        return self.open(source)[1]

    def open(self, source: Path | StoredFile) -> tuple[int, dict[str, LazyArray]]:
        """The file's version, and its arrays as `load_lazily` gives them."""
        file = StoredFile.of(source)
        path, data = file.path, file.data
        if not (head := _HEAD.match(data)):
            raise FileError(path, None, "this is not one of fairseq-detg's files")
        check_version(path, "container", int(head[1] or 1), _CONTAINER_VERSION)
        try:
            offset, blocks = head.end(), blocks_of(path, data) if head[1] else None
            if blocks:
                blocks.check(np.frombuffer(data, np.uint8, offset))
            header = json.loads(head[2])
            if header["kind"] != self.kind:
                raise FileError(path, None, f"expected {self.kind}, found {header['kind']}")
            check_version(path, self.kind, header["version"], self.version, self.oldest)
            arrays: dict[str, LazyArray] = {}
            for name, (dtype, shape) in header["arrays"].items():
                offset += -offset % _ALIGNMENT
                count = math.prod(shape) if isinstance(shape, list) else shape  # as in version 1
                array = np.frombuffer(data, descr_to_dtype(dtype), count, offset).reshape(shape)
                arrays[name] = (array, blocks) if blocks else array
                offset += array.nbytes
        except (ValueError, KeyError, TypeError) as error:
            raise FileError(path, None, DAMAGED) from error
        return header["version"], arrays
