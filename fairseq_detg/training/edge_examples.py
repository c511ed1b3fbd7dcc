"""DETG's training targets: each source word's translation and each edge's orientation."""

from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.storage import ArrayFormat, arrays_of, load_struct
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.training.rules import GrammarConfig

_FILE = "edges.bin"
_FORMAT = ArrayFormat("edge examples", 1)


def build_edge_examples(corpus: AlignedCorpus, config: GrammarConfig, folder: Path) -> None:
    examples = _core.edge_examples(corpus, config.max_growth, config.max_phrase_words)
    _FORMAT.save(folder / _FILE, arrays_of(examples))


def load_edge_examples(folder: Path) -> _core.EdgeExamples:
    return load_struct(_FORMAT, folder / _FILE, _core.EdgeExamples)
