"""The prefix scorer's training examples: each is a sentence pair in one of the two views."""

from typing import Any

import numpy as np
import torch

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.lexicon import FIRST_WORD, MARKER, Lexicon, Links, columns_of
from fairseq_detg.decoder.scorers.prefix_inputs import PADDING, TREE_COLUMNS, Pairs, View, shares
from fairseq_detg.models.prefix import Prefix
from fairseq_detg.models.tracing import as_tensors
from fairseq_detg.storage import Array, arrays_of
from fairseq_detg.tasks.index_dataset import IndexDataset
from fairseq_detg.text.corpus import AlignedCorpus


def count_lexicons(corpus: AlignedCorpus) -> list[Lexicon]:
    """From the source to the target, and back."""
    counts, vocabularies = np.diff(corpus.link_offsets), corpus.vocabularies
    sources = corpus.link_sources + corpus.source_offsets[:-1].repeat(counts)
    targets = corpus.link_targets + corpus.target_offsets[:-1].repeat(counts)

    def count(inputs: Array, starts: Array, outputs: Array, ends: Array, size: int) -> Lexicon:
        is_unlinked = np.ones(len(outputs), bool)
        is_unlinked[ends] = False
        with_marker = np.r_[outputs[is_unlinked] + FIRST_WORD, np.full(len(corpus), MARKER)]
        return Lexicon.count(
            np.r_[inputs[starts] + FIRST_WORD, np.full(len(with_marker), MARKER)],
            np.r_[outputs[ends] + FIRST_WORD, with_marker],
            size + FIRST_WORD,
        )

    return [
        count(corpus.words, sources, corpus.target, targets, len(vocabularies.words)),
        count(corpus.target, targets, corpus.words, sources, len(vocabularies.target)),
    ]


class PairDataset(IndexDataset):
    """Item number `view * len(sentences) + k` is sentence k in that view."""

    def __init__(
        self, corpus: _core.Corpus, sentences: Array, model: Prefix, views: list[View]
    ) -> None:
        """In each epoch a pair takes the next of the `views`."""
        self._lengths = [
            np.diff(offsets)[sentences]
            for offsets in (corpus.source_offsets, corpus.target_offsets)
        ]
        super().__init__(np.tile(self._lengths[1] + 1, len(View)))
        self.corpus, self.sentences, self.views = corpus, sentences, np.array(views)
        self.units, self.lexicons, self.epoch = model.units_by_word, model.lexicons, 1

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def ordered_indices(self) -> Array:
        """Sorts by view and length, to waste little on padding. fairseq shuffles the batches."""
        count = len(self.sentences)
        shuffled = np.random.permutation(count)
        views = self.views[(shuffled + self.epoch) % len(self.views)]
        sources, targets = (lengths[shuffled] for lengths in self._lengths)
        # Bands of target lengths, in which the source lengths rise and fall by turns.
        bands = (np.log(targets + 8) * 12).astype(int)
        order = np.lexsort((sources * (-1) ** bands, bands, views))
        items: Array = views * count + shuffled
        return items[order]

    def batch_by_size(self, indices: Array, *args: Any, **kwargs: Any) -> list[Array]:
        views, batch = indices // len(self.sentences), super().batch_by_size
        by_view = (indices[views == view] for view in np.unique(views))
        return [each for own in by_view for each in batch(own, *args, **kwargs)]

    def gather(self, samples: list[int]) -> dict[str, Any]:
        views, numbers = np.divmod(samples, len(self.sentences))
        view, sentences, corpus = View(views[0]), self.sentences[numbers], self.corpus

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
        pairs = Pairs.of(view, sources, targets, links)

        tree = {name: np.zeros(pairs.inputs.shape, int) for name in TREE_COLUMNS}
        examples = {}
        if view != View.CHANNEL:
            for name, column in tree.items():
                column[:, 1:] = rows(getattr(corpus, name), corpus.source_offsets, 1, 0)
            examples = arrays_of(_core.order_examples(corpus, sentences.tolist()))
        inputs, columns = self._inputs(view, pairs)
        return {
            "id": torch.tensor(samples),
            "nsentences": len(samples),
            "ntokens": int((pairs.outputs != PADDING).sum()),
            "view": int(view),
            "net_input": as_tensors(inputs | tree),
            "target": torch.from_numpy(columns),
            "order_examples": as_tensors(examples),
        }

    def _inputs(self, view: View, pairs: Pairs) -> tuple[dict[str, Array], Array]:
        """The network's inputs, and each output word's place in its sentence's vocabulary."""
        read, written = view.sides
        rows, ends, starts = pairs.links.nonzero()
        own = Links(rows, pairs.inputs[rows, starts], pairs.outputs[rows, ends])
        size = len(self.lexicons[written].totals)
        vocabularies, priors = self.lexicons[read].look_up(pairs.inputs, size, own)
        previous = pairs.previous_words()
        words = np.union1d(vocabularies, previous)  # each is embedded once for the whole batch
        inputs = {
            "view": np.array([view]),
            "input_units": self.units[read][pairs.inputs],
            "lengths": (pairs.inputs != PADDING).sum(1),
            "output_units": self.units[written][words],
            "vocabulary": np.where(vocabularies < 0, -1, words.searchsorted(vocabularies)),
            "priors": priors,
            "previous_words": words.searchsorted(previous),
            "links": shares(pairs.links),
            **pairs.history(),
        }
        return inputs, columns_of(pairs.outputs, vocabularies)
