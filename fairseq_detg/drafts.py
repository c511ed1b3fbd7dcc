"""Writing that is all or nothing."""

import glob
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fairseq_detg.errors import FileError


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


def drafts_of(path: Path) -> list[Path]:
    """What `replacing` has left behind, if it was killed."""
    return list(path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}"))
