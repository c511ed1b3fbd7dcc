"""The edge grammar's table."""

from dataclasses import dataclass
from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.corpus.aligned import AlignedCorpus
from fairseq_detg.progress import reporter
from fairseq_detg.storage import ArrayFormat

RULES_FILE = "rules.bin"

_FORMAT = ArrayFormat("edge rules", 1)


@dataclass
class GrammarConfig:
    max_phrase_words: int = 7  # on either side
    max_growth: int = 2  # unaligned target words that a span may take in
    rule_limit: int = 100  # rules kept for each source side


def build_edge_grammar(corpus: AlignedCorpus, config: GrammarConfig, folder: Path) -> None:
    with reporter("extracting rules") as report:
        tables = _core.extract_edge_grammar(
            corpus.arrays, config.max_phrase_words, config.max_growth, config.rule_limit, report
        )
    _FORMAT.save(folder / RULES_FILE, tables)


def load_edge_grammar(folder: Path) -> _core.Grammar:
    return _core.EdgeGrammar(_FORMAT.load(folder / RULES_FILE))


def describe_edges(corpus: AlignedCorpus) -> str:
    """Few usable edges point to bad links or bad trees."""
    counts = _core.count_edges(corpus.arrays)
    return (
        "{edges:,} edges: {usable:,} usable, of which {swapped:,} change side and {adjacent:,} "
        "are adjacent".format(**counts)
    )
