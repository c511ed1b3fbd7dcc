"""Versioned files of named arrays, read by memory map, and writing that is all or nothing."""

import glob
import io
import json
import mmap
import os
import pickle
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fairseq_detg.errors import FileError

Array = NDArray[Any]
Arrays = dict[str, Array]

_MAGIC = b"fairseq-detg\n"
_ALIGNMENT = 64


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Opens a new file that takes `path`'s place once the block has ended without an error."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("wb") as file:
                yield file
            return
        with draft.open("xb") as file:
            yield file
        if target.exists():
            draft.chmod(target.stat().st_mode)
        os.replace(draft, target)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or error.filename not in (None, str(draft)):
            raise
        raise FileError(path, None, f"cannot be written: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def load_checkpoint(path: Path) -> dict[str, Any]:
    import torch

    with path.open("rb") as file:
        try:
            return dict(torch.load(file, map_location="cpu", weights_only=True))
        except (
            pickle.UnpicklingError,
            RuntimeError,
            EOFError,
            OSError,
            KeyError,
            TypeError,
        ) as error:
            cause = "the checkpoint is damaged, or holds more than settings and tensors"
            raise FileError(path, None, cause) from error


def save_checkpoint(state: Mapping[str, Any], path: Path) -> None:
    import torch

    buffer = io.BytesIO()  # torch would turn a full disk into a riddle
    torch.save(state, buffer)
    with replacing(path) as file:
        file.write(buffer.getbuffer())


def drafts_of(path: Path) -> list[Path]:
    """What `replacing` has left behind, if it was killed."""
    return list(path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}"))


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
