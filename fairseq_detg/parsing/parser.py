"""One line of text to one tree, whichever library does the parsing."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType
from typing import Protocol

import regex

from fairseq_detg.errors import DetgError
from fairseq_detg.limits import MAX_SEGMENT_CHARACTERS, MAX_SEGMENT_WORDS
from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import UNSPACED, narrow
from fairseq_detg.text.tree import Tree

_LIBRARIES = ("stanza", "spacy")
_ROUGH_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


class Pipeline(Protocol):
    def parse(self, lines: Sequence[str]) -> list[Tree]:
        """No line is empty. A tree has a root for each sentence."""


@dataclass(frozen=True)
class ParserName:
    """`stanza`, `stanza:FOLDER`, `spacy:PACKAGE` or `spacy:FOLDER`."""

    library: str
    model: str

    @classmethod
    def of(cls, name: str) -> "ParserName":
        library, _, model = name.partition(":")
        if library not in _LIBRARIES or name in ("spacy", "spacy:"):
            raise DetgError(
                f"there is no parser {name!r}, only stanza, stanza:FOLDER, spacy:PACKAGE "
                "and spacy:FOLDER"
            )
        folder = Path(model).expanduser()
        # A system remembers its parser, and is used from other directories.
        return cls(library, str(folder.absolute()) if model and folder.is_dir() else model)

    def __str__(self) -> str:
        return f"{self.library}:{self.model}" if self.model else self.library

    def identity(self) -> list[object]:
        """Changes whenever the trees might."""
        is_folder = Path(self.model).is_absolute()
        files = sorted(Path(self.model).rglob("*")) if is_folder else []
        packages = [self.library] if is_folder or not self.model else [self.library, self.model]
        return [
            str(self),
            [found.version for name in packages for found in metadata.distributions(name=name)],
            [(file.name, file.stat().st_mtime_ns) for file in files if file.is_file()],
        ]


def is_too_long(line: str) -> bool:
    """Judged before parsing, which takes minutes on a line that is a whole document."""
    return len(line) > MAX_SEGMENT_CHARACTERS or len(_ROUGH_WORD.findall(line)) > MAX_SEGMENT_WORDS


class Parser:
    """Safe to share between threads. The model is loaded when it is first needed."""

    def __init__(self, name: ParserName, language: str) -> None:
        self.name, self._language = name, language
        self._pipeline: Pipeline | None = None
        self._lock = threading.Lock()

    def identity(self) -> list[object]:
        return [self._language, *self.name.identity()]

    def check(self) -> None:
        """Refuses a pipeline that is absent or for another language, without loading a model."""
        self._library().check(self.name.model, Language.of(self._language))

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        """The lines must be clean. An empty one gives an empty tree."""
        filled = [narrow(line) for line in lines if line]
        with self._lock:
            if filled and not self._pipeline:
                self._pipeline = self._library().load(self.name.model, Language.of(self._language))
            trees = self._pipeline.parse(filled) if self._pipeline and filled else []
        for tree in trees:
            tree.join_roots()
        remaining = iter(trees)
        return [next(remaining) if line else Tree.empty() for line in lines]

    def _library(self) -> ModuleType:
        return import_module(f"fairseq_detg.parsing.{self.name.library}_pipeline")
