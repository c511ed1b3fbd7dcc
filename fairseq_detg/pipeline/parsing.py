"""The stages that make trees of source text, and that learn what this takes."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_SEGMENT_WORDS
from fairseq_detg.parsing.base import DISTILLED, DISTILLED_FILE, PARSER_FILE
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.pipeline.digests import file_digests
from fairseq_detg.pipeline.input_checks import TextSet
from fairseq_detg.pipeline.parse_cache import parse_with_cache
from fairseq_detg.pipeline.settings.schema import RunConfig
from fairseq_detg.pipeline.untagging import untagged
from fairseq_detg.pipeline.work_folder import Stage, WorkFolder
from fairseq_detg.progress import tracked
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.spelling import Spelling, plain_forms
from fairseq_detg.text.tokens import split_tokens
from fairseq_detg.text.vocabulary import Vocabulary
from fairseq_detg.training.corpus.building import source_size
from fairseq_detg.training.corpus.folder import SetFiles
from fairseq_detg.training.distillation import distil_parser

logger = logging.getLogger(__name__)

_CODE = ("parsing", "text")
_COUNTS_FILE = "counts.json"


def parse_sets(
    sets: Sequence[TextSet], parser: LineParser | None, config: RunConfig, work: WorkFolder
) -> tuple[list[SetFiles], Stage | None]:
    """The training set comes last. Also returns what the system's own parser has learnt, if any."""
    learns = bool(parser and parser.implementation.learns)
    *others, train = (untagged(_without_trees(each) if learns else each, work) for each in sets)
    stages = _ParsingStages(config, train, work)
    if parser and learns:
        learnt = stages.trained(parser.name)
        return stages.parsed([*others, train], parser.name, learnt.folder / PARSER_FILE), learnt
    name = parser.name if parser else None
    if not config.system.distil_parser:
        return stages.parsed([*others, train], name), None
    # Dev and the test sets are parsed as users' text will be.
    (trees,) = stages.parsed([train], name)
    learnt = _distilled(trees, work)
    parsed = stages.parsed(others, ParserName.of(DISTILLED), learnt.folder / DISTILLED_FILE)
    return [*parsed, trees], learnt


class _ParsingStages:
    def __init__(self, config: RunConfig, train: TextSet, work: WorkFolder) -> None:
        self._language, self._target_lang = config.source_lang, config.target_lang
        self._train, self._work = train, work

    def _parser(self, name: ParserName, learnt: Path | None = None) -> LineParser:
        file = StoredFile.of(learnt) if learnt else None
        return LineParser(name, self._language, self._spelling, file)

    @cached_property
    def _counts(self) -> Stage:
        return _word_counts(self._train, self._work)

    @cached_property
    def _spelling(self) -> Spelling:
        counts = json.loads((self._counts.folder / _COUNTS_FILE).read_bytes())
        return Spelling(Vocabulary.of(Counter(counts)), self._language, self._target_lang)

    def parsed(
        self, sets: Sequence[TextSet], name: ParserName | None, learnt: Path | None = None
    ) -> list[SetFiles]:
        has_text = any(each.lines is not None for each in sets)
        parser = self._parser(name, learnt) if name and has_text else None
        return [self._parsed(each, parser) for each in sets]

    def _parsed(self, given: TextSet, parser: LineParser | None) -> SetFiles:
        lines, name = given.lines, f"{given.files.name}.conllu"
        if lines is None:
            return given.files
        assert parser, "choose_parser has seen to it"

        def build(folder: Path) -> None:
            trees = parse_with_cache(parser, lines, self._work.stages / "parses")
            write_lines(folder / name, trees)

        inputs = [name, lines, self._counts, self._target_lang, parser.identity()]
        folder = self._work.stage("parsing", inputs, build, _CODE).folder
        return replace(given.files, source=folder / name, form="trees")

    def trained(self, name: ParserName) -> Stage:
        parser, lines = self._parser(name), self._train.lines or []

        def build(folder: Path) -> None:
            parser.train(lines, folder / PARSER_FILE)

        inputs = [lines, self._target_lang, parser.identity()]
        return self._work.stage("parser", inputs, build, _CODE)


def _distilled(train: SetFiles, work: WorkFolder) -> Stage:
    def build(folder: Path) -> None:
        trees = tracked(read_trees(train.source, any_length=True), "reading trees")
        usable = (tree for tree in trees if 0 < source_size(tree) <= MAX_SEGMENT_WORDS)
        if not (first := next(usable, None)):
            raise FileError(train.source, None, "there are no trees to learn from")
        distil_parser(chain([first], usable), folder / DISTILLED_FILE)

    return work.stage("distilling", [file_digests([train.source])], build)


def _word_counts(train: TextSet, work: WorkFolder) -> Stage:
    """They tell how the corpus spells, until it has a vocabulary."""

    def build(folder: Path) -> None:
        if train.lines is None:
            sentences = (tree.words for tree in read_trees(train.files.source, any_length=True))
        else:
            sentences = (split_tokens(plain_forms(line)) for line in train.lines)
        counts = Counter(chain.from_iterable(sentences))
        write_lines(folder / _COUNTS_FILE, [json.dumps(counts)])

    inputs = [file_digests([train.files.source]), train.lines is None]
    return work.stage("spelling", inputs, build, _CODE)


def _without_trees(given: TextSet) -> TextSet:
    if given.lines is not None:
        return given
    files = given.files
    logger.info("%s is read by its text, as the parser makes its own trees", files.source)
    if files.links:
        logger.info("%s is not used, as it counts the words of those trees", files.links)
    trees = read_trees(files.source, any_length=files.name == "train")
    return TextSet(replace(files, links=None, text=None), [clean(t.written()) for t in trees])
