"""Turns the lines or trees of one input into trees that a system can take."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from fairseq_detg.decoder.tag_check import TagCheck
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.limits import MAX_SEGMENT_WORDS
from fairseq_detg.parallel import batched
from fairseq_detg.parsing.line_parser import LineParser
from fairseq_detg.parsing.marked_lines import parse_marked
from fairseq_detg.parsing.segments import TOO_LONG, bare_line
from fairseq_detg.text.constraints.names import ForeignScripts
from fairseq_detg.text.markup_removal import BareLine
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.truecasing import Truecaser

Segment = str | Tree
_PARSED_AT_ONCE = 128


class TreeReader:
    """Parses and checks one input, which may arrive in several parts."""

    def __init__(
        self,
        parser: LineParser | None,
        foreign: ForeignScripts,
        truecaser: Truecaser,
        advice: str,
        check: TagCheck | None,
        name: str | Path,
        skipped: int,
    ) -> None:
        """`advice` says what to do about plain text if there is no parser."""
        self._parser, self._check, self._name = parser, check, name
        self._foreign, self._advice, self._count = foreign, advice, skipped
        self._truecaser = truecaser

    def trees(self, segments: Iterable[Segment]) -> Iterator[Tree]:
        if isinstance(segments, str):
            raise TypeError("expected a list of lines, not one string")
        for originals in batched(segments, _PARSED_AT_ONCE):
            batch = list(map(self._as_needed, originals))
            numbered = list(enumerate(batch, self._count + 1))
            self._count += len(batch)
            lines = [
                bare_line(s, self._foreign, self._name, n)
                for n, s in numbered
                if isinstance(s, str)
            ]
            parsed = iter(self._parse(lines))
            trees = [next(parsed) if isinstance(given, str) else given for given in batch]
            for (number, _), tree in zip(numbered, trees, strict=True):
                if len(tree) > MAX_SEGMENT_WORDS:
                    raise FileError(self._name, number, TOO_LONG)
            if self._check:
                self._check.add(trees, self._name)
            for tree, given in zip(trees, originals, strict=True):
                yield replace(tree, in_capitals=True) if self._is_tree_in_capitals(given) else tree

    def _as_needed(self, segment: Segment) -> Segment:
        """Only the trees of a parser that learnt from the corpus suit its system."""
        is_parsed_again = (
            self._parser and self._parser.learnt and self._parser.implementation.learns
        )
        return segment.written() if isinstance(segment, Tree) and is_parsed_again else segment

    def _is_tree_in_capitals(self, segment: Segment) -> bool:
        if isinstance(segment, str):
            return False
        return segment.in_capitals or self._truecaser.is_in_capitals(segment.written())

    def _parse(self, lines: list[BareLine]) -> list[Tree]:
        if self._parser:
            return parse_marked(self._parser, lines)
        if any(line.text for line in lines):
            raise DetgError(f"{self._name} is plain text, and {self._advice}")
        return [replace(Tree.empty(), markup=line.markup) for line in lines]
