"""One line of text to one tree, whichever library does the parsing."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import regex

from fairseq_detg.errors import DetgError
from fairseq_detg.limits import MAX_SEGMENT_CHARACTERS, MAX_SEGMENT_WORDS
from fairseq_detg.parsing.base import PARSERS, Parser
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import UNSPACED
from fairseq_detg.text.spelling import Respelt, Spelling, plain_forms
from fairseq_detg.text.tree import Tree

_ROUGH_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")


@dataclass(frozen=True)
class ParserName:
    """A registered name, perhaps with a model: `stanza`, `spacy:PACKAGE` or `spacy:FOLDER`."""

    library: str
    model: str

    @classmethod
    def of(cls, name: str) -> "ParserName":
        library, _, model = name.partition(":")
        PARSERS.check_known(library)
        folder = Path(model).expanduser()
        # A system remembers its parser, and is used from other directories.
        return cls(library, str(folder.absolute()) if model and folder.is_dir() else model)

    def __str__(self) -> str:
        return f"{self.library}:{self.model}" if self.model else self.library

    def identity(self) -> list[object]:
        """Changes whenever the trees might."""
        from importlib import metadata  # slow to import

        is_folder = Path(self.model).is_absolute()
        files = sorted(Path(self.model).rglob("*")) if is_folder else []
        packages = [self.library] if is_folder or not self.model else [self.library, self.model]
        return [
            str(self),
            PARSERS.source(self.library),
            [found.version for name in packages for found in metadata.distributions(name=name)],
            [(file.name, file.stat().st_mtime_ns) for file in files if file.is_file()],
        ]


def is_too_long(line: str) -> bool:
    """Judged before parsing, which takes minutes on a line that is a whole document."""
    if len(line) <= MAX_SEGMENT_WORDS:
        return False
    return len(line) > MAX_SEGMENT_CHARACTERS or len(_ROUGH_WORD.findall(line)) > MAX_SEGMENT_WORDS


class LineParser:
    """Safe to share between threads. The model is loaded when it is first needed."""

    def __init__(
        self,
        name: ParserName,
        language: str,
        spelling: Spelling | None = None,
        learnt: StoredFile | None = None,
    ) -> None:
        """`spelling` is the corpus's, and `learnt` is the file of a trained parser."""
        self.name, self.language, self._spelling, self.learnt = name, language, spelling, learnt
        self._parser: Parser | None = None
        self._lock = threading.Lock()

    def identity(self) -> list[object]:
        return [self.language, *self.name.identity(), self.learnt and self.learnt.identity]

    @property
    def implementation(self) -> type[Parser]:
        return PARSERS[self.name.library]

    def check(self) -> None:
        """Refuses a model that is absent or for another language, without loading a model."""
        self.implementation.check(self.name.model, Language.of(self.language))

    def train(self, lines: Sequence[str], path: Path) -> None:
        """The lines must be clean."""
        usable = [self.respell(line).text for line in lines if not is_too_long(line)]
        self.implementation.train(usable, self.name.model, Language.of(self.language), path)

    def respell(self, line: str) -> Respelt:
        """As the parser gets it."""
        return self._spelling(line) if self._spelling else Respelt(plain_forms(line))

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        """The lines must be clean. An empty one gives an empty tree."""
        respelt = list(map(self.respell, lines))
        filled = [line.text for line in respelt if line.text]
        with self._lock:
            if filled and not self._parser:
                self._parser = self._load()
            trees = self._parser.parse(filled) if self._parser and filled else []
        self._check_trees(trees, filled)
        for tree in trees:
            tree.join_roots()
        remaining = iter(trees)
        trees = [next(remaining) if line.text else Tree.empty() for line in respelt]
        return [
            replace(tree, in_capitals=True) if line.was_in_capitals else tree
            for tree, line in zip(trees, respelt, strict=True)
        ]

    def _load(self) -> Parser:
        parser = self.implementation(self.name.model, Language.of(self.language))
        if self.learnt:
            parser.load(self.learnt)
        elif parser.learns:
            raise DetgError(
                f"the parser {self.name} learns from the training text, so it serves only a "
                f"system that was trained with parser={self.name}"
            )
        return parser

    def _check_trees(self, trees: Sequence[Tree], lines: Sequence[str]) -> None:
        """A parser from another package must not shift lines, or hand search a broken tree."""
        if len(trees) != len(lines):
            raise DetgError(
                f"the parser {self.name} gave {len(trees)} trees for {len(lines)} lines"
            )
        for tree, line in zip(trees, lines, strict=True):
            if fault := tree.fault():
                raise DetgError(f"the parser {self.name} gave a bad tree for {line!r}: {fault[1]}")
