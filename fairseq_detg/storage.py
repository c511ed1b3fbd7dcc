"""Versioned files of named arrays, read by memory map."""

import json
import mmap
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_detg.drafts import replacing
from fairseq_detg.errors import FileError

Array = NDArray[Any]
Arrays = dict[str, Array]

_MAGIC = b"fairseq-detg\n"
_ALIGNMENT = 64


def check_version(path: str | Path, kind: str, found: object, supported: int) -> None:
    """Every earlier version is still read."""
    if found not in range(1, supported + 1):
        raise FileError(
            path,
            None,
            f"its {kind} format has version {found}, and this fairseq-detg reads up to "
            f"version {supported}; upgrade fairseq-detg",
        )


@dataclass(frozen=True)
class ArrayFormat:
    """A magic line, a line of JSON that lists the arrays, then each array, 64-byte aligned."""

    kind: str
    version: int

    def save(self, path: Path, arrays: Mapping[str, Array], beginnings: Path | None = None) -> None:
        """A file in `beginnings` holds the first part of the array that has its name."""
        files = {file.name: file for file in beginnings.iterdir()} if beginnings else {}
        earlier = {name: file.stat().st_size for name, file in files.items()}
        listing = {
            name: [array.dtype.str, earlier.get(name, 0) // array.itemsize + array.size]
            for name, array in arrays.items()
        }
        header = {"kind": self.kind, "version": self.version, "arrays": listing}
        with replacing(path) as file:
            file.write(_MAGIC + json.dumps(header).encode() + b"\n")
            for name, array in arrays.items():
                file.write(bytes(-file.tell() % _ALIGNMENT))
                if name in files:
                    with files[name].open("rb") as beginning:
                        shutil.copyfileobj(beginning, file, 1 << 22)
                    files[name].unlink()
                file.write(np.ascontiguousarray(array).data)

    def load(self, path: Path) -> Arrays:
        with path.open("rb") as file:
            try:
                if file.read(len(_MAGIC)) != _MAGIC:
                    raise FileError(path, None, "this is not one of fairseq-detg's files")
                header = json.loads(file.readline())
                if header["kind"] != self.kind:
                    raise FileError(path, None, f"expected {self.kind}, found {header['kind']}")
                check_version(path, self.kind, header["version"], self.version)
                offset = file.tell()
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                arrays = {}
                for name, (dtype, size) in header["arrays"].items():
                    offset += -offset % _ALIGNMENT
                    arrays[name] = np.frombuffer(data, dtype, size, offset)
                    offset += arrays[name].nbytes
            except (ValueError, KeyError, TypeError) as error:
                raise FileError(path, None, "the file is truncated or damaged") from error
        return arrays
