"""Checks that the user's sets are what they are taken for, before any parsing or aligning."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_SEGMENT_CHARACTERS
from fairseq_detg.progress import tracked
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.languages import Language
from fairseq_detg.text.lines import read_column, read_parallel_lines
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.folder import SetFiles
from fairseq_detg.training.corpus.misalignment import find_shift
from fairseq_detg.training.corpus.overlap import Pair, overlapping
from fairseq_detg.training.corpus.swapping import Sides, are_opposite, seem_swapped


@dataclass(frozen=True)
class TextSet:
    """A set whose source is trees or lines of text, and what messages should point to."""

    files: SetFiles
    lines: list[str] | None = None  # of a source that is text
    table: Path | None = None  # that the files were split from
    rows: Sequence[tuple[str, int]] = ()  # each pair's file and line there


def check_sets(
    train: TextSet, held_out: Sequence[TextSet], languages: tuple[Language, Language]
) -> list[int]:
    """Returns the training pairs, from 0, that are also in one of the other sets."""
    training = _ReadSet(train, is_training=True)
    training.check(languages)
    pairs: list[Pair] = []
    for each in held_out:
        other = _ReadSet(each, is_training=False)
        other.check(languages)
        other.check_direction(training)
        pairs += other.pairs()
    shared = overlapping(zip(*training.sides, strict=True), pairs) if pairs else []
    filled = sum(all(map(str.strip, pair)) for pair in zip(*training.sides, strict=True))
    if shared and len(shared) >= filled:
        cause = "every pair is also in the dev set or a test set, which leaves nothing to train on"
        raise FileError(training.name, None, cause)
    return shared


class _ReadSet:
    def __init__(self, given: TextSet, is_training: bool) -> None:
        self._given, files = given, given.files
        self.name = given.table or files.source
        self._sources = _tree_texts(files, is_training) if given.lines is None else given.lines
        paths = files.translations[:1] if is_training else files.translations
        if files.tokenized and files.tokenized not in paths:
            paths = [*paths, files.tokenized]
        count = len(self._sources)
        self._targets = {
            path: read_parallel_lines(path, count, files.source) for path in paths if count
        }
        # Training learns from the tokenised text if there is one, and checking both is slow.
        self._aligned = list(self._targets)[-1:] if is_training else list(self._targets)
        self.sides: Sides = self._sources, next(iter(self._targets.values()), [])

    def pairs(self) -> Iterator[Pair]:
        for lines in self._targets.values():
            yield from zip(self._sources, lines, strict=True)

    def check(self, languages: tuple[Language, Language]) -> None:
        if seem_swapped(self.sides, languages):
            source, target = (language.tag for language in languages)
            cause = (
                f"source and target are swapped: the sources seem to be {target} and their "
                f"translations {source}; {self._remedy()}, or source_lang and target_lang"
            )
            raise FileError(self.name, None, cause)
        for path in self._aligned:
            if shift := find_shift(self._sources, self._targets[path]):
                table = self._given.table
                if table and path == self._given.files.translations[0]:
                    raise FileError(*self._given.rows[shift.start], str(shift))
                raise FileError(path, shift.start + 1, str(shift))

    def check_direction(self, training: "_ReadSet") -> None:
        if are_opposite(self.sides, training.sides):
            cause = (
                f"source and target are swapped, here or in {training.name}: each side has the "
                f"words of the other side there; {self._remedy()}"
            )
            raise FileError(self.name, None, cause)

    def _remedy(self) -> str:
        return "exchange the columns" if self._given.table else "exchange the files"


def _tree_texts(files: SetFiles, any_length: bool) -> list[str]:
    """If the set has its source as text too, the trees must be those of that text."""
    trees = tracked(read_trees(files.source, any_length), "checking trees")
    if not files.text:
        return list(map(Tree.written, trees))
    texts = []
    for number, (tree, line) in enumerate(zip_longest(trees, read_column(files.text)), 1):
        if not _agree(Tree.empty() if tree is None else tree, line or ""):
            cause = (
                f"this differs from tree {number} of {files.source.name}; "
                "remove whichever of the two files is out of date"
            )
            raise FileError(files.text, number, cause)
        if tree is not None:
            texts.append(tree.written())
    return texts


def _agree(tree: Tree, line: str) -> bool:
    """Parsers may change spaces and punctuation, and leave out a line that is too long."""
    if len(line) > MAX_SEGMENT_CHARACTERS or tree.text == line:
        return True
    letters = _letters(line)
    return letters == _letters(tree.written()) or letters == _letters(tree.layout()[0])


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))
