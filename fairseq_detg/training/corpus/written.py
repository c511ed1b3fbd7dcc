"""A sample of the training pairs as they were written, from which spacing is learnt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairseq_detg.storage import ArrayFormat, Arrays
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.gaps import WrittenSource
from fairseq_detg.text.links import Link
from fairseq_detg.text.marks import unescape
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import pack_words, unpack_words

WRITTEN_FILE = "written.bin"

_FORMAT = ArrayFormat("written", 1)
_SAMPLE_WORDS = 250_000
_EXAMPLES_OF_A_MARK = 20
_MAX_MARKS = 300


@dataclass(frozen=True)
class WrittenPair:
    source: WrittenSource
    words: list[str]
    links: list[Link]
    line: str  # the raw translation


def save_written(
    corpus: AlignedCorpus, sources: Sequence[str], targets: Sequence[str], folder: Path
) -> None:
    """`sources` and `targets` have the text of each of the corpus's pairs."""
    pairs = _sample(corpus)
    arrays: Arrays = {
        "pairs": np.array(pairs, np.int64),
        "sources": pack_words(sources[pair] for pair in pairs),
        "targets": pack_words(targets[pair] for pair in pairs),
    }
    _FORMAT.save(folder / WRITTEN_FILE, arrays)


def load_written(folder: Path) -> Iterator[WrittenPair]:
    corpus, arrays = AlignedCorpus.load(folder), _FORMAT.load(folder / WRITTEN_FILE)
    texts = (unpack_words(arrays[side]) for side in ("sources", "targets"))
    known = corpus.vocabularies
    for pair, text, line in zip(arrays["pairs"].tolist(), *texts, strict=True):
        source, target, links = (
            slice(*offsets[pair : pair + 2].tolist())
            for offsets in (corpus.source_offsets, corpus.target_offsets, corpus.link_offsets)
        )
        source_words = [known.words.words[word] for word in corpus.words[source].tolist()]
        ends = corpus.link_sources[links].tolist(), corpus.link_targets[links].tolist()
        yield WrittenPair(
            WrittenSource.of(Tree(source_words, [], [], [], [], text)),
            [known.target.words[word] for word in corpus.target[target].tolist()],
            list(zip(*ends, strict=True)),
            line,
        )


def _sample(corpus: AlignedCorpus) -> list[int]:
    """Pairs from all over the corpus, and some more for each punctuation mark, however rare."""
    pairs = set(range(0, len(corpus), len(corpus.target) // _SAMPLE_WORDS + 1))
    words = enumerate(corpus.vocabularies.target.words)
    marks = [k for k, word in words if not any(map(str.isalnum, unescape(word)))][:_MAX_MARKS]
    places = np.flatnonzero(np.isin(corpus.target, marks))
    found = corpus.target[places]
    for mark in marks:
        first = places[found == mark][:_EXAMPLES_OF_A_MARK]
        pairs.update((np.searchsorted(corpus.target_offsets, first, "right") - 1).tolist())
    return sorted(pairs)
