"""A system, opened as it was at one moment, with each file checked against its manifest.

A run replaces a system in one step: it gathers the new files in a hidden folder, renames the new
`system.json` into place, and only then moves the files after it. So a reader looks in the hidden
folder first, opens all files at once, and starts again if the manifest was replaced meanwhile.
"""

import json
import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import xxhash

from fairseq_detg.decoder.scorers import SCORERS, Scorer
from fairseq_detg.decoder.scorers.exporter import export_checkpoint
from fairseq_detg.decoder.scorers.network import Network, reading
from fairseq_detg.decoder.system import SYSTEM_FILE, Manifest, System
from fairseq_detg.decoder.target_text import TargetText
from fairseq_detg.errors import FileError
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.vocabulary import Vocabularies

logger = logging.getLogger(__name__)

PENDING = ".pending-"
SYSTEMS = "systems"  # the subfolder of a work folder that holds the systems


def pending_name(identities: Mapping[str, str] | None) -> str:
    """It depends on the files, so that no reader of the old manifest looks among the new ones."""
    return PENDING + xxhash.xxh3_64_hexdigest(json.dumps(identities, sort_keys=True).encode())


@dataclass(frozen=True)
class SystemFolder:
    """`folder / NAME` gives one of the files, or refuses it."""

    path: Path
    system: System
    identities: Mapping[str, str] | None  # None if the manifest is from before it listed them
    files: Mapping[str, StoredFile]
    networks: Mapping[str, Network] = field(default_factory=dict)  # exported, and not stored yet

    def __post_init__(self) -> None:
        names = self.system.file_names()
        for scorer in self.system.scorers:
            for name in SCORERS[scorer].files():
                if names.count(name) > 1:
                    cause = f"the scorer {scorer!r} needs another name, since this file is taken"
                    raise FileError(self.path / name, None, cause)

    @classmethod
    def open(cls, path: Path) -> "SystemFolder":
        while True:
            stamp = _stamp(path)
            manifest = Manifest.load(path)
            files = _open_files([path / pending_name(manifest.identities), path], manifest.system)
            if _stamp(path) == stamp:
                return cls(path, manifest.system, manifest.identities, files)

    @classmethod
    def assemble(cls, path: Path, system: System) -> "SystemFolder":
        """A new system, of whatever files the folder holds."""
        files = _open_files([path], system)
        return cls(path, system, {name: file.identity for name, file in files.items()}, files)

    def __truediv__(self, name: str) -> StoredFile:
        self.check(name)
        return self.files[name]

    def check(self, name: str) -> None:
        """Refuses a file that is missing or is not the system's own."""
        if name not in self.files:
            raise FileError(self.path / name, None, "the system needs this file, and it is missing")
        if not self._is_own(name):
            cause = f"it is damaged or from another system: {SYSTEM_FILE} does not list this file"
            if self.files[name].path.stem in self.system.scorers:
                scorers = " ".join(self.system.scorers)
                cause += f"; if you put it there, run `detg tune` with --scorers {scorers}"
            raise FileError(self.path / name, None, cause)

    def scorer(self, name: str, vocabularies: Vocabularies) -> Scorer:
        """Loads the scorer's export. If there is only a checkpoint, exports that in memory."""
        cls = SCORERS[name]
        # The export is enough, but a checkpoint that was replaced must not be passed over.
        if cls.checkpoint_file() in self.files:
            self.check(cls.checkpoint_file())
        if name in self.networks:
            network = self.networks[name]
        elif self._needs_export(cls):
            self.check(cls.checkpoint_file())
            if cls.network_file() in self.files:
                Network.load(self.files[cls.network_file()])  # a damaged file is still reported
            logger.info(
                "%s has no export of its own, so it is exported now, which takes some seconds; "
                "`detg tune` and `detg run` store the export",
                self.path / cls.checkpoint_file(),
            )
            network = self._export(cls, vocabularies)
        else:
            network = Network.load(self / cls.network_file())
        if network.header.scorer != name:
            cause = f"expected a {name} network, found {network.header.scorer}"
            raise FileError(network.path, None, cause)
        with reading(network.path):
            return cls(network, vocabularies)

    def with_networks(self, networks: Mapping[str, Network]) -> "SystemFolder":
        """These stand in for the scorers' files, until `save` writes them."""
        return replace(self, networks={**self.networks, **networks})

    def with_exports(self, again: bool = False) -> "SystemFolder":
        """Exports the checkpoints that have no export, or with `again`, all of them."""
        vocabularies, scorers = Vocabularies.load(self), [SCORERS[n] for n in self.system.scorers]
        due = [
            cls
            for cls in scorers
            if cls.checkpoint_file() in self.files and (again or self._needs_export(cls))
        ]
        return self.with_networks({cls.name: self._export(cls, vocabularies) for cls in due})

    def target_text(self, vocabularies: Vocabularies | None = None) -> TargetText:
        """`vocabularies` are the system's own, if they are loaded already."""
        target = (vocabularies or Vocabularies.load(self)).target
        return TargetText(target, self.system.target_lang, self.system.moses)

    def having(self, system: System) -> "SystemFolder":
        """The same files with other settings."""
        return replace(self, system=system)

    def adopting(self, names: Iterable[str]) -> "SystemFolder":
        """Accepts these files, as they are now, as the system's own."""
        new = {n: StoredFile.of(self.path / n) for n in names if (self.path / n).exists()}
        identities = self.identities or {name: file.identity for name, file in self.files.items()}
        identities = {**identities, **{name: file.identity for name, file in new.items()}}
        return replace(self, identities=identities, files={**self.files, **new})

    def save(self) -> None:
        """Writes new exports, and then the manifest, which lists the files from now on.

        Until the manifest is replaced, the old one passes over an export that it does not list.
        """
        networks = {SCORERS[name].network_file(): each for name, each in self.networks.items()}
        for name, network in networks.items():
            network.save(self.path / name)
        Manifest(self.system, dict(self.adopting(networks).identities or {})).save(self.path)

    def find_in_work(self, name: str | Path) -> Path | None:
        """A file of the work folder, as long as the system is in that folder's `systems`."""
        for path in (Path(os.path.abspath(self.path)), self.path.resolve()):
            if path.parent.name == SYSTEMS and (found := path.parent.parent / name).exists():
                return found
        return None

    def _is_own(self, name: str) -> bool:
        if self.identities is None:
            # Such a system's own files are all from before there were checksums.
            return not self.files[name].has_checksums
        return self.files[name].identity == self.identities.get(name)

    def _needs_export(self, cls: type[Scorer]) -> bool:
        """An export is of no use to an earlier manifest that has been restored."""
        name = cls.network_file()
        if name not in self.files:
            return True
        return not self._is_own(name) and cls.checkpoint_file() in self.files

    def _export(self, cls: type[Scorer], vocabularies: Vocabularies) -> Network:
        return export_checkpoint(cls.name, self / cls.checkpoint_file(), vocabularies)


def _stamp(folder: Path) -> tuple[int, int] | None:
    """Changes whenever the manifest is replaced, even by one with the same text."""
    with suppress(FileNotFoundError, NotADirectoryError):
        # NFS refreshes what it knows of a file only when that file is opened.
        with (folder / SYSTEM_FILE).open("rb") as file:
            status = os.fstat(file.fileno())
        return status.st_ino, status.st_ctime_ns
    return None


def _open_files(places: list[Path], system: System) -> dict[str, StoredFile]:
    """Opens each of the system's files in the first place that has it."""
    files = {}
    for name in system.file_names():
        for place in places:
            with suppress(FileNotFoundError):
                files[name] = StoredFile.of(place / name)
                break
    return files
