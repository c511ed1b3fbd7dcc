"""Atomic writes: a file is replaced whole or not at all."""

import fcntl
import glob
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fairseq_detg.errors import FileError


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Opens a new file that takes `path`'s place once the block has ended without an error."""
    target = path.resolve()
    temporary = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}")
    try:
        if stream := _open_in_place(path):
            with stream:
                yield stream
            return
        with _create_like(temporary, target) as file:
            yield file
        os.replace(temporary, target)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or error.filename not in (None, str(temporary)):
            raise
        raise FileError(path, None, f"cannot be written: {error.strerror}") from error
    finally:
        temporary.unlink(missing_ok=True)


def _open_in_place(path: Path) -> BinaryIO | None:
    """A pipe or a device must not be replaced, nor a file that the shell has opened for us.

    With `--output /dev/stdout >> log`, the lines go where the shell's own would.
    """
    if not path.exists():
        return None
    if not path.is_file():
        return path.open("wb")
    for descriptor in map(int, os.listdir("/dev/fd")):
        with suppress(OSError):  # the listing itself had a descriptor, which is closed by now
            is_same = os.path.samestat(os.fstat(descriptor), path.stat())
            is_writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR)
            if is_same and is_writable and os.get_inheritable(descriptor):
                return open(descriptor, "wb", closefd=False)
    return None


def _create_like(path: Path, model: Path) -> BinaryIO:
    """Creates a file with the owner and permissions of `model`. It is never more open than that."""
    if not model.exists():
        return path.open("xb")
    status = model.stat()
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with suppress(PermissionError):  # only root can give a file away
        os.fchown(descriptor, -1, status.st_gid)
        os.fchown(descriptor, status.st_uid, -1)
    keeps_group = os.fstat(descriptor).st_gid == status.st_gid
    os.fchmod(descriptor, status.st_mode & (0o777 if keeps_group else 0o707))
    return open(descriptor, "wb")


def leftovers_of(path: Path) -> list[Path]:
    """The temporary files that `atomic_write` left behind when it was killed."""
    return list(path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}"))
