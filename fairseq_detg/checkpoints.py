"""Reads and writes torch's files. Reading runs no code from them."""

import io
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairseq_detg.drafts import replacing
from fairseq_detg.errors import FileError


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
