"""Copies the stages' files to where users look for them, and destroys nothing of theirs."""

import json
import logging
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from fairseq_detg.decoder.system import SYSTEM_FILE
from fairseq_detg.drafts import drafts_of, replacing
from fairseq_detg.errors import FileError
from fairseq_detg.experiment.digests import file_digest
from fairseq_detg.experiment.work_folder import Stage
from fairseq_detg.storage import check_version

logger = logging.getLogger(__name__)

_RECEIPT = ".published"
_VERSION = 2  # version 1 lists the files without their digests


def check_free(folder: Path) -> None:
    is_ours = (folder / _RECEIPT).exists()
    if (
        folder.exists()
        and not is_ours
        and set(folder.iterdir()) - set(drafts_of(folder / _RECEIPT))
    ):
        raise FileError(folder, None, "detg did not make this folder; choose another work_dir")


def publish(folder: Path, stages: Sequence[Stage]) -> Path:
    """Can be killed at any point, and run again. The caller holds the work folder's lock."""
    check_free(folder)
    folder.mkdir(parents=True, exist_ok=True)
    wanted = {name: digest for stage in stages for name, digest in stage.contents.items()}
    earlier = _read_receipt(folder)
    names = {Path(name).name for name in (*earlier, *wanted)}
    present = {name: file_digest(folder / name) for name in names if (folder / name).is_file()}
    # A system counts as there once its manifest is, so that goes out first and comes in last.
    for name in sorted(present, key=lambda name: name != SYSTEM_FILE):
        if present == wanted or (present[name] == wanted.get(name) and name != SYSTEM_FILE):
            continue
        if present[name] in (wanted.get(name), earlier.get(name)):
            (folder / name).unlink()
        else:
            _set_aside(folder / name)
    with replacing(folder / _RECEIPT) as file:
        file.write(json.dumps({"version": _VERSION, "files": wanted}).encode())
    sources = {name: stage.folder / name for stage in stages for name in stage.contents}
    for name in sorted(wanted, key=lambda name: name == SYSTEM_FILE):
        for draft in drafts_of(folder / name):
            draft.unlink()
        if not (folder / name).exists():
            with sources[name].open("rb") as original, replacing(folder / name) as copy:
                shutil.copyfileobj(original, copy)
    return folder


def _read_receipt(folder: Path) -> dict[str, str]:
    try:
        receipt = json.loads((folder / _RECEIPT).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    check_version(folder / _RECEIPT, "receipt", receipt.get("version", 1), _VERSION)
    if "version" in receipt:
        return dict(receipt["files"])
    stages = (folder.parent / "stages", folder.parent.parent / "stages")
    originals = (
        root / s / name for root in stages for s in receipt["stages"] for name in receipt["files"]
    )
    known = {file.name: file_digest(file) for file in originals if file.is_file()}
    return {name: known.get(name, "") for name in receipt["files"]}


def _set_aside(path: Path) -> None:
    names = (path.with_name(f"{path.name}.kept-{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    logger.warning("%s is not as a run left it; it is kept as %s", path, kept.name)
