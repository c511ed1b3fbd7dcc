"""Which target words the corpus links to each source word."""

from dataclasses import dataclass

import numpy as np

from fairseq_detg.text.corpus import AlignedCorpus

_MIN_SHARE = 0.05


@dataclass(frozen=True)
class LinkedWord:
    text: str
    count: int
    translations: dict[str, float]  # the best first; their shares add up to 1 at most
    reliability: float  # how often the best one is its translation, discounted for a rare word


def linked_words(corpus: AlignedCorpus) -> list[LinkedWord]:
    """Every source word, the most frequent first."""
    source, target = corpus.vocabularies.words, corpus.vocabularies.target
    sizes = np.diff(corpus.link_offsets)
    words = corpus.words[np.repeat(corpus.source_offsets[:-1], sizes) + corpus.link_sources]
    linked = corpus.target[np.repeat(corpus.target_offsets[:-1], sizes) + corpus.link_targets]
    pairs, counts = np.unique(words.astype(np.int64) * len(target) + linked, return_counts=True)
    words, linked = np.divmod(pairs, len(target))
    # The second factor holds back articles and the like, which get linked to any rare word.
    strengths = counts * np.sqrt(counts / target.counts[linked])
    shares = strengths / np.bincount(words, strengths)[words]
    order = np.lexsort((-shares, words))
    is_best = np.diff(words[order], prepend=-1) > 0
    reliabilities = np.zeros(len(source))
    best = order[is_best]
    reliabilities[words[best]] = counts[best] / (source.counts[words[best]] + 1)

    rows: list[dict[str, float]] = [{} for _ in source.words]
    kept = order[is_best | (shares[order] >= _MIN_SHARE)]
    for word, other, share in zip(
        *(a[kept].tolist() for a in (words, linked, shares)), strict=True
    ):
        rows[word][target.words[other]] = share
    columns = source.words, source.counts.tolist(), rows, reliabilities.clip(max=1).tolist()
    return [LinkedWord(*row) for row in zip(*columns, strict=True)]
