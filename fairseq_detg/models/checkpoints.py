"""Reads and writes torch's files. Reading runs no code from them."""

import io
import pickle
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from fairseq_detg.errors import FileError
from fairseq_detg.storage import StoredFile
from fairseq_detg.storage.atomic import atomic_write


def load_checkpoint(source: Path | StoredFile) -> dict[str, Any]:
    import torch

    path = source if isinstance(source, Path) else source.path
    # Checkpoints from fairseq-train hold their settings as a Namespace, which carries no code.
    # Leaving the block takes it off torch's list again, unless the program had put it there.
    missing: list[Any] = list({Namespace} - {*torch.serialization.get_safe_globals()})
    with (
        source.open("rb") if isinstance(source, Path) else io.BytesIO(source.data) as file,
        torch.serialization.safe_globals(missing),
    ):
        try:
            _check_records(file)
            return dict(torch.load(file, map_location="cpu", weights_only=True))
        except (
            pickle.UnpicklingError,
            zipfile.BadZipFile,
            zlib.error,
            ValueError,
            RuntimeError,
            EOFError,
            OSError,
            KeyError,
            TypeError,
        ) as error:
            cause = "the checkpoint is damaged, or holds more than settings and tensors"
            raise FileError(path, None, cause) from error


def _check_records(file: BinaryIO) -> None:
    """torch stores a checksum with each tensor, but does not check it when loading."""
    if zipfile.is_zipfile(file):  # files from before torch 1.6 are not
        with zipfile.ZipFile(file) as archive:
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
    file.seek(0)


def save_checkpoint(state: Mapping[str, Any], path: Path) -> None:
    import torch

    # torch reports a failed write without its cause, so it writes to memory and we write the file.
    buffer = io.BytesIO()
    torch.save(state, buffer)
    with atomic_write(path) as file:
        file.write(buffer.getbuffer())
