"""Extracts the rule tables of the three grammars."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta

from fairseq_detg import _core
from fairseq_detg.decoder.grammars import RULES_FILE, STORED_GRAMMARS
from fairseq_detg.progress import reporter
from fairseq_detg.storage import Struct, arrays_of
from fairseq_detg.text.corpus import AlignedCorpus

MEMORY_GB = 8.0


@dataclass
class GrammarConfig:
    max_phrase_words: int = 7  # on either side
    max_growth: int = 2  # unaligned target words that a span may take in
    rule_limit: int = 100  # rules kept for each source side
    max_rare_rules: int = 3_000_000  # longer phrases that were seen once, in the span grammar
    # Dependents in a shell of Dep2Str. With 0, it has only words and whole fragments.
    shell_size: Annotated[int, Meta(ge=0, lt=_core.MAX_PHRASE_WORDS)] = 2
    # Taken from the count of each of Dep2Str's rules, since most are seen once and so overrated.
    discount: Annotated[float, Meta(ge=0, le=100)] = 1.0
    # Leaves that Dep2Str may match by part of speech: UPOS tags, or the parser's own.
    open_classes: list[str] = field(
        default_factory=lambda: ["ADJ", "ADV", "DET", "NOUN", "NUM", "PRON", "PROPN", "X"]
    )


def build_grammar(
    name: str,
    corpus: AlignedCorpus,
    config: GrammarConfig,
    folder: Path,
    memory_gb: float = MEMORY_GB,
) -> None:
    """Writes the rule table. Counts that exceed the memory budget spill to the folder."""
    scratch = folder / ".spilled"
    shutil.rmtree(scratch, ignore_errors=True)  # a killed build may have left one
    scratch.mkdir()
    try:
        room = _core.Scratch(scratch, int(memory_gb * 1e9))
        limits = config.max_phrase_words, config.max_growth, config.rule_limit
        options = _core.ExtractionOptions(
            *limits, room, config.discount if name == "dep2str" else 0
        )
        tables = _extract(name, corpus, config, options)
        STORED_GRAMMARS[name].format.save(folder / RULES_FILE, arrays_of(tables), scratch)
    finally:
        shutil.rmtree(scratch)


def _extract(
    name: str, corpus: AlignedCorpus, config: GrammarConfig, options: _core.ExtractionOptions
) -> Struct:
    with reporter("extracting rules") as report:
        if name == "edges":
            return _core.extract_edge_grammar(corpus, options, report)
        if name == "spans":
            same, rare = _same_words(corpus), config.max_rare_rules
            return _core.extract_span_grammar(corpus, same, rare, options, report)
        known = corpus.vocabularies
        open_classes = _core.OpenClasses(
            tags=np.isin(known.tags.words, config.open_classes),
            upos=np.isin(known.upos.words, config.open_classes),
        )
        return _core.extract_fragment_grammar(
            corpus, open_classes, config.shell_size, options, report
        )


def _same_words(corpus: AlignedCorpus) -> list[tuple[int, int]]:
    """The ids of the words that both languages have.

    Such a word often translates as itself, even if a small corpus never links the two.
    """
    known = corpus.vocabularies
    lowered = (known.target.ids.get(word.lower()) for word in known.words.words)
    return [(source, target) for source, target in enumerate(lowered) if target is not None]


def describe_coverage(name: str, corpus: AlignedCorpus) -> str:
    """How much of the corpus a grammar can learn from. A low share means bad links or trees."""
    if name != "dep2str":
        return (
            "{edges:,} edges: {usable:,} usable, of which {swapped:,} change side and "
            "{adjacent:,} are adjacent"
        ).format(**_core.count_edges(corpus))
    return "{fragments:,} fragments: {usable:,} usable, of which {complete:,} drop no leaf".format(
        **_core.count_fragments(corpus)
    )
