"""Copies the stages' files to where users look for them, and destroys nothing of theirs.

The new files are first gathered in a hidden folder. Once that is complete, only renaming is left,
which the next writer finishes if this one is killed. `decoder/system_folder.py` says why a reader
finds a whole system at every moment.
"""

import filecmp
import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from fairseq_detg.decoder.system import SYSTEM_FILE, Manifest
from fairseq_detg.decoder.system_folder import PENDING, pending_name
from fairseq_detg.errors import FileError
from fairseq_detg.pipeline.digests import file_digest
from fairseq_detg.pipeline.work_folder import Stage
from fairseq_detg.storage import check_version
from fairseq_detg.storage.atomic import leftovers_of
from fairseq_detg.storage.locks import locked

logger = logging.getLogger(__name__)

_RECEIPT = ".published"  # each file's digest, by which a user's changes are told from ours
_VERSION = 2
_LOCK = ".lock"
_TEMPORARY = ".detg-temporary"  # a folder of files that may be incomplete


def check_free(folder: Path) -> None:
    names = set(os.listdir(folder)) if folder.exists() else set()
    is_ours = any(name == _RECEIPT or name.startswith(PENDING) for name in names)
    if not is_ours and names - {
        _LOCK,
        _TEMPORARY,
        *(d.name for d in leftovers_of(folder / _RECEIPT)),
    }:
        raise FileError(folder, None, "detg did not make this folder; choose another work_dir")
    _read_receipt(folder)


def check_not_published(folder: Path, inputs: Sequence[Path]) -> None:
    """A run must not read a file that it will replace, such as its own last translations."""
    published = {(folder / name).resolve() for name in _read_receipt(folder)}
    for path in inputs:
        if path.resolve() in published:
            raise FileError(path, None, "this run would replace the file; read a copy of it")


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Excludes other writers, and clears up after one that was killed."""
    with locked(folder / _LOCK, str(folder)):
        for pending in list(folder.glob(f"{PENDING}*")):
            _install(pending)
        shutil.rmtree(folder / _TEMPORARY, ignore_errors=True)
        try:
            yield
        finally:
            shutil.rmtree(folder / _TEMPORARY, ignore_errors=True)


def publish(folder: Path, stages: Sequence[Stage]) -> Path:
    """Can be killed at any point, and run again."""
    check_free(folder)
    folder.mkdir(parents=True, exist_ok=True)
    wanted = {name: digest for stage in stages for name, digest in stage.contents.items()}
    sources = {name: stage.folder / name for stage in stages for name in stage.contents}
    with changing(folder):
        temporary = folder / _TEMPORARY
        temporary.mkdir()
        for name, source in sources.items():
            if _digest(folder / name) != wanted[name]:
                _copy(source, temporary / name, folder / name)
        (temporary / _RECEIPT).write_text(json.dumps({"version": _VERSION, "files": wanted}))
        _sync(temporary / _RECEIPT)
        _sync(temporary)
        manifest = Manifest.load(sources[SYSTEM_FILE].parent) if SYSTEM_FILE in sources else None
        _install(temporary.rename(folder / pending_name(manifest.identities if manifest else None)))
    return folder


def add_file(source: Path, target: Path) -> None:
    """Publishes one file, whose name stands for its contents."""
    target.parent.mkdir(exist_ok=True)
    with changing(target.parent):
        if _digest(target) != file_digest(source):
            _copy_whole(source, target, target)


def keep_copy(path: Path) -> Path:
    """Returns the copy, FILE.kept-NUMBER. The caller is `changing` the folder."""
    kept = next(k for k in _kept_names(path) if not k.exists() or filecmp.cmp(k, path, False))
    _copy_whole(path, kept, path)
    return kept


def _install(pending: Path) -> None:
    """Every step can be repeated."""
    folder = pending.parent
    if (pending / _RECEIPT).exists():
        earlier, wanted = _read_receipt(folder), _read_receipt(pending)
        _sync(folder)
        # The manifest comes first: renaming it is the step that replaces the system.
        for name in sorted({*earlier, *wanted}, key=lambda name: (name != SYSTEM_FILE, name)):
            if (pending / name).exists():
                _spare(folder / name, earlier)
                (pending / name).replace(folder / name)
                _sync(folder)
            elif name not in wanted:
                _spare(folder / name, earlier)
                (folder / name).unlink(missing_ok=True)
        (pending / _RECEIPT).replace(folder / _RECEIPT)
    pending.rmdir()


def _spare(path: Path, receipt: Mapping[str, str]) -> None:
    """Saves a file that is in the way, if a user has added or changed it."""
    if not path.exists() or _digest(path) == receipt.get(path.name, ""):
        return
    if path.name == SYSTEM_FILE:  # a system is never without its manifest
        kept = keep_copy(path)
    else:
        kept = path.rename(next(name for name in _kept_names(path) if not name.exists()))
    logger.warning("%s is not as a run left it; it is kept as %s", path, kept.name)


def _kept_names(path: Path) -> Iterator[Path]:
    return (path.with_name(f"{path.name}.kept-{number}") for number in count(1))


def _read_receipt(folder: Path) -> dict[str, str]:
    try:
        receipt = json.loads((folder / _RECEIPT).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    check_version(folder / _RECEIPT, "receipt", receipt.get("version", 1), _VERSION, _VERSION)
    return {Path(name).name: digest for name, digest in receipt["files"].items()}


def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None


def _copy_whole(source: Path, target: Path, model: Path) -> None:
    """Like `_copy`, but the target appears only once it is complete."""
    temporary = target.parent / _TEMPORARY / target.name
    temporary.parent.mkdir(exist_ok=True)
    temporary.unlink(missing_ok=True)
    _copy(source, temporary, model)
    temporary.replace(target)


def _copy(source: Path, target: Path, model: Path) -> None:
    """The target gets the permissions of `model`, if that exists, before it gets any data."""
    try:
        with source.open("rb") as original, target.open("wb") as copy:
            if model.is_file():
                shutil.copymode(model, target)
            shutil.copyfileobj(original, copy)
        _sync(target)
    except OSError as error:
        if error.filename:
            raise
        raise FileError(model, None, f"cannot be written: {error.strerror}") from error


def _sync(path: Path) -> None:
    """Puts a file, or a folder's names, on the disk, so that a power cut keeps the steps' order."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
