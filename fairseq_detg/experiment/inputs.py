"""Brings the user's sets into one form: trees beside lines of text, with a dev set."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from fairseq_detg.corpus.conllu import format_tree, read_trees
from fairseq_detg.corpus.folder import DataFolder, SetFiles
from fairseq_detg.corpus.scripts import clean
from fairseq_detg.corpus.table import read_pairs
from fairseq_detg.corpus.text import read_column, read_lines, read_parallel_lines, write_lines
from fairseq_detg.corpus.tree import Tree
from fairseq_detg.errors import FileError
from fairseq_detg.experiment.config import RunConfig
from fairseq_detg.experiment.digests import file_digests
from fairseq_detg.experiment.parse_cache import parse_with_cache
from fairseq_detg.experiment.work_folder import WorkFolder
from fairseq_detg.parsing.parser import Parser
from fairseq_detg.parsing.segments import checked_line

logger = logging.getLogger(__name__)

_MAX_DEV_SHARE = 10  # at most one pair in this many is held out


@dataclass(frozen=True)
class Inputs:
    train: SetFiles
    held_out: list[int]  # the training pairs that became dev, from 0
    dev: SetFiles
    tests: list[SetFiles]


class InputStages:
    def __init__(self, config: RunConfig, work: WorkFolder, parser: Parser | None) -> None:
        self._config, self._work, self._parser = config, work, parser

    def prepare(self, found: DataFolder) -> Inputs:
        """Checks all text before it parses any, and parses the training set last."""
        given = [*found.tests, *filter(None, [found.dev]), found.train]
        split = [self._split(files) if files.form == "table" else files for files in given]
        texts = [_source_lines(files) if files.form == "text" else None for files in split]
        *others, train = (
            files if lines is None else self._parsed(files, lines)
            for files, lines in zip(split, texts, strict=True)
        )
        if found.dev:
            return Inputs(train, [], others[-1], others[:-1])
        return Inputs(train, *self._hold_out(train), others)

    def _split(self, files: SetFiles) -> SetFiles:
        config = self._config
        codes = config.source_lang, config.target_lang
        names = f"{files.name}.source", f"{files.name}.target"

        def build(folder: Path) -> None:
            rows = read_pairs(files.source, codes, config.columns)
            for row in rows if files.name != "train" else ():
                checked_line(row.source, files.source, row.line)
            if first := next((row for row in rows if row.source and row.target), None):
                logger.info("%s is read as %r → %r", files.source, first.source, first.target)
            write_lines(folder / names[0], (row.source for row in rows))
            write_lines(folder / names[1], (row.target for row in rows))

        inputs = [file_digests([files.source]), names, codes, config.columns]
        folder = self._work.stage("table", inputs, build, ("corpus",)).folder
        translations = [folder / names[1], *files.translations]
        return replace(files, source=folder / names[0], translations=translations, form="text")

    def _parsed(self, files: SetFiles, lines: list[str]) -> SetFiles:
        parser, name = self._parser, f"{files.name}.conllu"
        assert parser, "choose_parser has seen to it"

        def build(folder: Path) -> None:
            trees = parse_with_cache(parser, lines, self._work.stages / "parses")
            write_lines(folder / name, trees)

        inputs = [name, lines, parser.identity()]
        folder = self._work.stage("parsing", inputs, build, ("parsing", "corpus")).folder
        return replace(files, source=folder / name, form="trees")

    def _hold_out(self, train: SetFiles) -> tuple[list[int], SetFiles]:
        config = self._config

        def build(folder: Path) -> None:
            sources = [tree.words for tree in read_trees(train.source, any_length=True)]
            targets = read_parallel_lines(train.translations[0], len(sources), train.source)
            chosen = _choose_dev(sources, targets, config.dev_size, config.max_pair_words)
            if not chosen:
                raise FileError(
                    train.source, None, "there are too few pairs to hold any out for tuning"
                )
            logger.info("there is no dev set, so %d training pairs are held out", len(chosen))
            trees = _picked(read_trees(train.source, any_length=True), chosen)
            write_lines(folder / "dev.conllu", map(format_tree, trees))
            write_lines(folder / "dev.txt", (targets[line] for line in chosen))
            write_lines(folder / "lines.json", [json.dumps(chosen)])

        inputs = [file_digests(train.all()), config.dev_size, config.max_pair_words]
        folder = self._work.stage("dev", inputs, build).folder
        dev = SetFiles("dev", folder / "dev.conllu", [folder / "dev.txt"])
        return json.loads((folder / "lines.json").read_bytes()), dev


def _source_lines(files: SetFiles) -> list[str]:
    """Clean, and as many as there are translations. Only training may have overlong ones."""
    lines = read_column(files.source)
    if files.translations:
        first = enumerate(read_lines(files.translations[0]), 1)
        last_filled = max((number for number, line in first if line.strip()), default=0)
        while len(lines) > last_filled and not lines[-1].strip():
            lines.pop()
    for path in files.translations:
        read_parallel_lines(path, len(lines), files.source, "lines")
    if files.name == "train":
        return [clean(line) for line in lines]
    return [checked_line(line, files.source, number) for number, line in enumerate(lines, 1)]


def _choose_dev(
    sources: list[list[str]], targets: list[str], size: int, max_words: int
) -> list[int]:
    """Spread over the corpus, and if possible with sources that training will not also see."""
    keys = [hashlib.sha256(" ".join(words).encode()).digest() for words in sources]
    counts = Counter(keys)
    usable = [
        line
        for line, words in enumerate(sources)
        if all(0 < len(side) <= max_words for side in (words, targets[line].split()))
    ]
    usable.sort(key=lambda line: (counts[keys[line]], keys[line]))
    return sorted(usable[: min(size, max(len(usable) // _MAX_DEV_SHARE, len(usable) > 1))])


def _picked(trees: Iterator[Tree], lines: list[int]) -> Iterator[Tree]:
    wanted = set(lines)
    return (tree for line, tree in enumerate(trees) if line in wanted)
