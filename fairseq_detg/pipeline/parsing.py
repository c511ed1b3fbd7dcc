"""The stages that make trees of source text, and that learn what this takes."""

import json
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from fairseq_detg.parsing.base import PARSER_FILE
from fairseq_detg.parsing.line_parser import LineParser
from fairseq_detg.pipeline.digests import file_digests
from fairseq_detg.pipeline.input_checks import TextSet
from fairseq_detg.pipeline.parse_cache import parse_with_cache
from fairseq_detg.pipeline.untagging import untagged
from fairseq_detg.pipeline.work_folder import Stage, WorkFolder
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.spelling import Spelling, plain_forms
from fairseq_detg.text.tokens import split_tokens
from fairseq_detg.text.vocabulary import Vocabulary
from fairseq_detg.training.corpus.folder import SetFiles

logger = logging.getLogger(__name__)

_CODE = ("parsing", "text")
_COUNTS_FILE = "counts.json"


def parse_sets(
    sets: Sequence[TextSet], parser: LineParser | None, target_lang: str, work: WorkFolder
) -> tuple[list[SetFiles], Stage | None]:
    """The training set comes last. Also returns what the parser has learnt, if it learns."""
    if parser and parser.implementation.learns:
        sets = list(map(_without_trees, sets))
    if all(each.lines is None for each in sets):
        return [each.files for each in sets], None
    sets = [untagged(each, work) for each in sets]
    assert parser, "choose_parser has seen to it"
    stages = _ParsingStages(parser, target_lang, sets[-1], work)
    return list(map(stages.parsed, sets)), stages.learnt


class _ParsingStages:
    def __init__(
        self, parser: LineParser, target_lang: str, train: TextSet, work: WorkFolder
    ) -> None:
        name, language, self._target_lang = parser.name, parser.language, target_lang
        self._work, self._counts = work, _word_counts(train, work)
        counts = json.loads((self._counts.folder / _COUNTS_FILE).read_bytes())
        spelling = Spelling(Vocabulary.of(Counter(counts)), language, target_lang)
        self._parser = LineParser(name, language, spelling)
        self.learnt = None
        if self._parser.implementation.learns:
            self.learnt = self._trained(train.lines or [])
            file = StoredFile.of(self.learnt.folder / PARSER_FILE)
            self._parser = LineParser(name, language, spelling, file)

    def parsed(self, given: TextSet) -> SetFiles:
        lines, name = given.lines, f"{given.files.name}.conllu"
        if lines is None:
            return given.files

        def build(folder: Path) -> None:
            trees = parse_with_cache(self._parser, lines, self._work.stages / "parses")
            write_lines(folder / name, trees)

        inputs = [name, lines, self._counts, self._target_lang, self._parser.identity()]
        folder = self._work.stage("parsing", inputs, build, _CODE).folder
        return replace(given.files, source=folder / name, form="trees")

    def _trained(self, lines: list[str]) -> Stage:
        def build(folder: Path) -> None:
            self._parser.train(lines, folder / PARSER_FILE)

        inputs = [lines, self._target_lang, self._parser.identity()]
        return self._work.stage("parser", inputs, build, _CODE)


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
