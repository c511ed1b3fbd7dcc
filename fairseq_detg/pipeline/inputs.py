"""Brings the user's sets into one form: trees beside lines of text, with a dev set."""

import hashlib
import json
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_SEGMENT_CHARACTERS
from fairseq_detg.parsing.line_parser import LineParser
from fairseq_detg.parsing.segments import checked_line
from fairseq_detg.pipeline.digests import CORPUS_CODE, file_digests
from fairseq_detg.pipeline.input_checks import TextSet, check_sets
from fairseq_detg.pipeline.parsing import parse_sets
from fairseq_detg.pipeline.settings.schema import RunConfig
from fairseq_detg.pipeline.work_folder import Stage, WorkFolder
from fairseq_detg.text.bitext.reading import read_bitext
from fairseq_detg.text.conllu import format_tree, read_trees
from fairseq_detg.text.languages import Language
from fairseq_detg.text.lines import read_column, read_lines, read_parallel_lines, write_lines
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.building import source_size
from fairseq_detg.training.corpus.folder import DataFolder, SetFiles
from fairseq_detg.training.corpus.overlap import overlapping

logger = logging.getLogger(__name__)

_MAX_DEV_SHARE = 10  # at most one pair in this many is held out
_LINES_FILE = "lines.json"


@dataclass(frozen=True)
class Inputs:
    train: SetFiles
    held_out: list[int]  # the training pairs that became dev, from 0
    dev: SetFiles
    tests: list[SetFiles]
    overlapping: list[int]  # the other training pairs that dev or a test set has, from 0
    parser: Stage | None  # what the system's own parser has learnt, if it has one


class InputStages:
    def __init__(self, config: RunConfig, work: WorkFolder, parser: LineParser | None) -> None:
        self._config, self._work, self._parser = config, work, parser

    def prepare(self, found: DataFolder) -> Inputs:
        """Checks all text before it parses any, and parses the training set last."""
        given = [*found.tests, *filter(None, [found.dev]), found.train.for_training()]
        sets = [
            self._split(files) if files.form == "table" else _text_set(files) for files in given
        ]
        shared = self._checked(sets[-1], sets[:-1])
        (*tests, train), learnt = parse_sets(sets, self._parser, self._config, self._work)
        train = train.for_training()
        held_out, repeats, dev = (
            ([], [], tests.pop()) if found.dev else self._hold_out(train, shared)
        )
        left_out = sorted({*shared, *repeats})
        if left_out:
            logger.info(
                "%d training pairs are left out, as dev or a test set has them", len(left_out)
            )
        return Inputs(train, held_out, dev, tests, left_out, learnt)

    def _checked(self, train: TextSet, others: list[TextSet]) -> list[int]:
        """The training pairs that are also in another set."""
        codes = self._config.source_lang, self._config.target_lang

        def build(folder: Path) -> None:
            shared = check_sets(train, others, (Language.of(codes[0]), Language.of(codes[1])))
            write_lines(folder / _LINES_FILE, [json.dumps(shared)])

        inputs = [codes, *(file_digests(each.files.all()) for each in (train, *others))]
        folder = self._work.stage("checks", inputs, build).folder
        return list(json.loads((folder / _LINES_FILE).read_bytes()))

    def _split(self, files: SetFiles) -> TextSet:
        config = self._config
        codes = config.source_lang, config.target_lang
        names = f"{files.name}.source", f"{files.name}.target"
        paths = [files.source, *files.more_tables]

        def build(folder: Path) -> None:
            rows = [row for path in paths for row in read_bitext(path, codes, config.columns).rows]
            if not rows and files.name == "train":
                raise FileError(files.source, None, "there are no translated pairs to learn from")
            for row in rows if files.name != "train" else ():
                checked_line(row.source, row.path, row.line)
            if first := next((row for row in rows if row.source and row.target), None):
                logger.info("%s is read as %r → %r", first.path, first.source, first.target)
            write_lines(folder / names[0], (row.source for row in rows))
            write_lines(folder / names[1], (row.target for row in rows))
            by_file = groupby(rows, lambda row: str(row.path))
            places = [(path, [row.line for row in own]) for path, own in by_file]
            write_lines(folder / _LINES_FILE, [json.dumps(places)])

        inputs = [file_digests(paths), list(map(str, paths)), names, codes, config.columns]
        folder = self._work.stage("table", inputs, build, CORPUS_CODE).folder
        translations = [folder / names[1], *files.translations]
        split = SetFiles(files.name, folder / names[0], translations, files.tokenized, form="text")
        places = json.loads((folder / _LINES_FILE).read_bytes())
        rows = [(path, line) for path, lines in places for line in lines]
        return replace(_text_set(split), table=files.source, rows=rows)

    def _hold_out(
        self, train: SetFiles, shared: list[int]
    ) -> tuple[list[int], list[int], SetFiles]:
        """The pairs that become dev, their repeats in the training set, and the dev set."""
        config = self._config

        def build(folder: Path) -> None:
            sources, texts = [], []
            for tree in read_trees(train.source, any_length=True):
                sources.append(tree.words if source_size(tree) <= config.max_pair_words else [])
                texts.append(tree.written())
            for line in shared:  # or else tuning would see a test set's pairs
                sources[line] = []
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
            pairs = [(texts[line], targets[line]) for line in chosen]
            repeats = set(overlapping(zip(texts, targets, strict=True), pairs)) - set(chosen)
            write_lines(folder / _LINES_FILE, [json.dumps([chosen, sorted(repeats)])])

        inputs = [file_digests(train.all()), shared, config.dev_size, config.max_pair_words]
        folder = self._work.stage("dev", inputs, build).folder
        dev = SetFiles("dev", folder / "dev.conllu", [folder / "dev.txt"])
        chosen, repeats = json.loads((folder / _LINES_FILE).read_bytes())
        return chosen, repeats, dev


def _text_set(files: SetFiles) -> TextSet:
    files = files.for_training() if files.name == "train" else files
    return TextSet(files, _source_lines(files) if files.form == "text" else None)


def _source_lines(files: SetFiles) -> list[str]:
    """Reads one cleaned line for each translation. Only a training line may be too long."""
    lines = read_column(files.source)
    if len(lines) == 1 and "\r" in lines[0]:
        raise FileError(files.source, 1, "a CR alone does not end a line; save it with LF or CRLF")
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
    """Picks pairs from all over the corpus, first those whose source occurs only once."""
    keys = [hashlib.sha256(" ".join(words).encode()).digest() for words in sources]
    counts = Counter(keys)
    usable = [
        line
        for line, words in enumerate(sources)
        if len(targets[line]) <= MAX_SEGMENT_CHARACTERS
        and all(0 < len(side) <= max_words for side in (words, targets[line].split()))
    ]
    usable.sort(key=lambda line: (counts[keys[line]], keys[line]))
    return sorted(usable[: min(size, max(len(usable) // _MAX_DEV_SHARE, len(usable) > 1))])


def _picked(trees: Iterator[Tree], lines: list[int]) -> Iterator[Tree]:
    wanted = set(lines)
    return (tree for line, tree in enumerate(trees) if line in wanted)
