"""The prefix scorer's training examples, each of which is a sentence pair."""

from typing import Any

import numpy as np
import torch

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.lexicon import FIRST_WORD, MARKER, Lexicon, Links, columns_of
from fairseq_detg.decoder.scorers.prefix_inputs import PADDING, TREE_COLUMNS, Pairs, shares
from fairseq_detg.decoder.scorers.units import word_count
from fairseq_detg.models.tracing import as_tensors
from fairseq_detg.storage import Array, arrays_of
from fairseq_detg.tasks.index_dataset import IndexDataset
from fairseq_detg.text.corpus import AlignedCorpus


def count_lexicon(corpus: AlignedCorpus) -> Lexicon:
    counts = np.diff(corpus.link_offsets)
    sources = corpus.link_sources + corpus.source_offsets[:-1].repeat(counts)
    targets = corpus.link_targets + corpus.target_offsets[:-1].repeat(counts)
    is_unlinked = np.ones(len(corpus.target), bool)
    is_unlinked[targets] = False
    with_marker = np.r_[corpus.target[is_unlinked] + FIRST_WORD, np.full(len(corpus), MARKER)]
    return Lexicon.count(
        np.r_[corpus.words[sources] + FIRST_WORD, np.full(len(with_marker), MARKER)],
        np.r_[corpus.target[targets] + FIRST_WORD, with_marker],
        len(corpus.vocabularies.words) + FIRST_WORD,
    )


class PairDataset(IndexDataset):
    def __init__(
        self, corpus: _core.Corpus, sentences: Array, units: list[Array], lexicon: Lexicon
    ) -> None:
        """`units` has those of each word, for each side."""
        self._lengths = [
            np.diff(offsets)[sentences]
            for offsets in (corpus.source_offsets, corpus.target_offsets)
        ]
        super().__init__(self._lengths[1] + 1)
        self.corpus, self.sentences, self.units, self.lexicon = corpus, sentences, units, lexicon

    def ordered_indices(self) -> Array:
        """Sorts by length, to waste little on padding. fairseq shuffles the batches."""
        shuffled = np.random.permutation(len(self.sentences))
        sources, targets = (lengths[shuffled] for lengths in self._lengths)
        # Bands of target lengths, in which the source lengths rise and fall by turns.
        bands = (np.log(targets + 8) * 12).astype(int)
        return shuffled[np.lexsort((sources * (-1) ** bands, bands))]

    def gather(self, samples: list[int]) -> dict[str, Any]:
        sentences, corpus = self.sentences[samples], self.corpus

        def rows(values: Array, offsets: Array, shift: int, filler: int = PADDING) -> Array:
            starts, ends = offsets[sentences, None], offsets[sentences + 1, None]
            places = starts + np.arange((ends - starts).max())
            return np.where(places < ends, values.take(places, mode="clip") + shift, filler)

        sources = rows(corpus.words, corpus.source_offsets, FIRST_WORD)
        targets = rows(corpus.target, corpus.target_offsets, FIRST_WORD)
        starts, ends = (
            rows(each, corpus.link_offsets, 0)
            for each in (corpus.link_sources, corpus.link_targets)
        )
        links = np.zeros((*targets.shape, sources.shape[1]), bool)
        links[np.nonzero(starts >= 0)[0], ends[ends >= 0], starts[starts >= 0]] = True
        pairs = Pairs.of(sources, targets, links)

        tree = {name: np.zeros(pairs.inputs.shape, int) for name in TREE_COLUMNS}
        for name, column in tree.items():
            column[:, 1:] = rows(getattr(corpus, name), corpus.source_offsets, 1, 0)
        examples = arrays_of(_core.order_examples(corpus, sentences.tolist()))
        inputs, columns = self._inputs(pairs)
        return {
            "id": torch.tensor(samples),
            "nsentences": len(samples),
            "ntokens": int((pairs.outputs != PADDING).sum()),
            "net_input": as_tensors(inputs | tree),
            "target": torch.from_numpy(columns),
            "order_examples": as_tensors(examples),
        }

    def _inputs(self, pairs: Pairs) -> tuple[dict[str, Array], Array]:
        """The network's inputs, and each output word's place in its sentence's vocabulary."""
        rows, ends, starts = pairs.links.nonzero()
        own = Links(rows, pairs.inputs[rows, starts], pairs.outputs[rows, ends])
        vocabularies, priors = self.lexicon.look_up(pairs.inputs, word_count(self.units[1]), own)
        previous = pairs.previous_words()
        words = np.union1d(vocabularies, previous)  # each is embedded once for the whole batch
        inputs = {
            "input_units": self.units[0][pairs.inputs],
            "lengths": (pairs.inputs != PADDING).sum(1),
            "output_units": self.units[1][words],
            "vocabulary": np.where(vocabularies < 0, -1, words.searchsorted(vocabularies)),
            "priors": priors,
            "previous_words": words.searchsorted(previous),
            "links": shares(pairs.links),
            **pairs.history(),
        }
        return inputs, columns_of(pairs.outputs, vocabularies)
