"""The Python API: text or trees in, finished text out."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from fairseq_detg.corpus.tree import Tree
from fairseq_detg.decoder.finisher import Finisher
from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.tag_check import TagCheck
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.limits import BATCH_SIZE, MAX_SEGMENT_WORDS
from fairseq_detg.parallel import batched
from fairseq_detg.parsing.parser import Parser, ParserName
from fairseq_detg.parsing.segments import TOO_LONG, checked_line
from fairseq_detg.wording.glossary import Glossary

Segment = str | Tree

_PARSED_AT_ONCE = 128


class Translator:
    """A loaded system. Every method is safe to call from several threads at once."""

    def __init__(
        self, folder: Path, decoder: TreeDecoder, parser: Parser | None, check_tags: bool
    ) -> None:
        self.folder, self.decoder = folder, decoder
        self._parser, self._check_tags = parser, check_tags
        self._finisher = Finisher(folder, decoder.system)

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        *,
        parser: str | None = None,
        glossary: str | PathLike[str] | Mapping[str, str] | None = None,
        check_tags: bool = True,
        models: Mapping[str, Any] | None = None,
    ) -> "Translator":
        """`parser` replaces the one that the system remembers, and `models` its checkpoints."""
        folder = Path(path)
        system = System.load(folder)
        if glossary is None or isinstance(glossary, Mapping):
            terms = Glossary(glossary)
        else:
            terms = Glossary.read(Path(glossary), (system.source_lang, system.target_lang))
        name = parser or system.parser
        chosen = Parser(ParserName.of(name), system.source_lang) if name else None
        return cls(folder, TreeDecoder(folder, models, terms, system), chosen, check_tags)

    def translate(self, lines: Iterable[Segment], threads: int = 1) -> list[str]:
        """One translation for each line of text or tree."""
        return list(self.stream(lines, threads))

    def stream(self, lines: Iterable[Segment], threads: int = 1) -> Iterator[str]:
        """The same, reading only a few hundred lines ahead."""
        return (self.finish(best) for (best,) in self.nbest(lines, 1, threads))

    def nbest(
        self, lines: Iterable[Segment], count: int, threads: int = 1, trace: bool = False
    ) -> Iterator[list[Translation]]:
        """Up to `count` distinct translations of each line, best first."""
        return self.decoder.translate(self.reader().trees(lines), count, threads, BATCH_SIZE, trace)

    def finish(self, translation: Translation) -> str:
        return self._finisher(translation)

    def reader(self, name: str | Path = "the input", skipped: int = 0) -> "TreeReader":
        check = TagCheck(self.decoder.vocabularies) if self._check_tags else None
        return TreeReader(self._parser, check, name, skipped)


class TreeReader:
    """Parses and checks one input, which may arrive in several parts."""

    def __init__(
        self, parser: Parser | None, check: TagCheck | None, name: str | Path, skipped: int
    ) -> None:
        self._parser, self._check, self._name = parser, check, name
        self._count = skipped

    def trees(self, segments: Iterable[Segment]) -> Iterator[Tree]:
        if isinstance(segments, str):
            raise TypeError("expected a list of lines, not one string")
        for batch in batched(segments, _PARSED_AT_ONCE):
            numbered = list(enumerate(batch, self._count + 1))
            self._count += len(batch)
            lines = [checked_line(s, self._name, n) for n, s in numbered if isinstance(s, str)]
            parsed = iter(self._parse(lines))
            trees = [next(parsed) if isinstance(given, str) else given for given in batch]
            for (number, _), tree in zip(numbered, trees, strict=True):
                if len(tree) > MAX_SEGMENT_WORDS:
                    raise FileError(self._name, number, TOO_LONG)
            if self._check:
                self._check.add(trees, self._name)
            yield from trees

    def _parse(self, lines: list[str]) -> list[Tree]:
        if self._parser:
            return self._parser.parse(lines)
        if any(lines):
            raise DetgError(
                f"{self._name} is plain text, and this system learnt from supplied trees; name the "
                "parser that made them, as in --parser stanza or --parser spacy:PACKAGE"
            )
        return [Tree.empty() for _ in lines]
