"""The stages in a work folder. Each is keyed by its inputs, its settings and its code."""

import json
import logging
import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from fairseq_detg.errors import FileError
from fairseq_detg.pipeline.digests import code_digest, digest_of, file_digests
from fairseq_detg.storage.atomic import atomic_write
from fairseq_detg.storage.locks import locked

logger = logging.getLogger(__name__)

_CONTENTS = ".contents"


@dataclass(frozen=True)
class Stage:
    """Later stages depend on `contents`, so one that comes out the same again affects nothing."""

    folder: Path
    contents: dict[str, str]  # each file's digest, by name

    def without(self, name: str) -> "Stage":
        return Stage(self.folder, {n: digest for n, digest in self.contents.items() if n != name})


class WorkFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.stages = self.root / "stages"
        self.stages.mkdir(parents=True, exist_ok=True)

    def stage(
        self,
        name: str,
        inputs: Sequence[object],
        build: Callable[[Path], object],
        code: tuple[str, ...] = (),
    ) -> Stage:
        """Runs `build`, unless its result is cached. `code` names the packages that it uses.

        An interrupted build finds its own files again, so that training can resume.
        """
        described = [item.contents if isinstance(item, Stage) else item for item in inputs]
        folder = self.stages / f"{name}-{digest_of([code_digest(code), described])[:12]}"
        with self.locked(folder.name):
            if folder.exists():
                if stage := _intact(folder):
                    logger.info("%s: reused", name)
                    return stage
                logger.info("%s: %s is damaged", name, folder)
                shutil.rmtree(folder)
            logger.info("%s: started", name)
            start, temporary = time.monotonic(), folder.with_suffix(".unfinished")
            temporary.mkdir(exist_ok=True)
            try:
                build(temporary)
            except OSError as error:
                raise FileError(
                    error.filename or temporary, None, error.strerror or str(error)
                ) from error
            contents = _contents(temporary)
            with atomic_write(temporary / _CONTENTS) as file:
                file.write(json.dumps(contents).encode())
            temporary.rename(folder)
            logger.info("%s: done in %.0f s", name, time.monotonic() - start)
        return Stage(folder, contents)

    def locked(self, name: str) -> AbstractContextManager[None]:
        return locked(self.stages / f".{name}.lock", name)


def link(stages: Sequence[Stage], folder: Path) -> list[Path]:
    """Makes the stages' files appear in a folder."""
    links = []
    for stage in stages:
        for name in stage.contents:
            links.append(folder / name)
            links[-1].unlink(missing_ok=True)
            links[-1].symlink_to(os.path.relpath(stage.folder / name, folder))
    return links


def _contents(folder: Path) -> dict[str, str]:
    return dict(file_digests(file for file in sorted(folder.glob("[!.]*")) if file.is_file()))


def _intact(folder: Path) -> Stage | None:
    try:
        recorded = json.loads((folder / _CONTENTS).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return Stage(folder, recorded) if recorded == _contents(folder) else None
