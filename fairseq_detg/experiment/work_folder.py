"""A work folder. Stages are keyed by their inputs and settings, so a stale one is never used."""

import fcntl
import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from fairseq_detg import __version__
from fairseq_detg.decoder.system import SYSTEM_FILE
from fairseq_detg.errors import FileError
from fairseq_detg.storage import replacing

logger = logging.getLogger(__name__)

_RECEIPT = ".published"


def file_digests(paths: Iterable[Path]) -> dict[str, str]:
    digests = {}
    for path in paths:
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
        digests[path.name] = digest.hexdigest()
    return digests


class WorkFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self._stages = self.root / "stages"
        self._stages.mkdir(parents=True, exist_ok=True)

    def stage(self, name: str, inputs: Sequence[object], build: Callable[[Path], object]) -> Path:
        """The folder that `build` filled for these inputs: settings, digests and other stages.

        An interrupted build finds its own files again, so that training can resume.
        """
        described = json.dumps(
            [__version__, *inputs],
            sort_keys=True,
            default=lambda item: item.name if isinstance(item, Path) else asdict(item),
        )
        folder = self._stages / f"{name}-{hashlib.sha256(described.encode()).hexdigest()[:12]}"
        with self._locked(folder.name):
            if folder.exists():
                logger.info("%s: reused", name)
                return folder
            logger.info("%s: started", name)
            start, draft = time.monotonic(), folder.with_suffix(".unfinished")
            draft.mkdir(exist_ok=True)
            build(draft)
            draft.rename(folder)
            logger.info("%s: done in %.0f s", name, time.monotonic() - start)
        return folder

    def check_free(self, place: str) -> None:
        folder = self.root / place
        if folder.exists() and not (folder / _RECEIPT).exists() and any(folder.iterdir()):
            raise FileError(folder, None, "detg did not make this folder; choose another work_dir")

    def publish(self, place: str, stages: Sequence[Path]) -> Path:
        """Copies the stages' files, but not their subfolders, to where users look for them."""
        folder = self.root / place
        # A system counts as there once its manifest is, so that goes out first and comes in last.
        files = sorted(
            (file for stage in stages for file in stage.glob("[!.]*") if file.is_file()),
            key=lambda file: (file.name == SYSTEM_FILE, file.name),
        )
        receipt = {"stages": [s.name for s in stages], "files": [file.name for file in files]}
        with self._locked("publish"):
            self.check_free(place)
            folder.mkdir(parents=True, exist_ok=True)
            record = folder / _RECEIPT
            earlier = json.loads(record.read_bytes()) if record.exists() else {"files": []}
            if earlier != receipt:
                for name in reversed(earlier["files"]):
                    (folder / Path(name).name).unlink(missing_ok=True)
                with replacing(record) as copy:
                    copy.write(json.dumps(receipt).encode())
            for file in files:
                if earlier != receipt or not (folder / file.name).exists():
                    with file.open("rb") as original, replacing(folder / file.name) as copy:
                        shutil.copyfileobj(original, copy)
        return folder

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        with (self._stages / f".{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
