"""The joint models' training examples are whole sentences, so that words share an encoding."""

from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.joint_inputs import HISTORY
from fairseq_detg.decoder.scorers.shortlist import BOUNDARY
from fairseq_detg.decoder.scorers.source_tree import SourceTree
from fairseq_detg.models.joint_lm import JointModel
from fairseq_detg.models.tracing import as_tensors
from fairseq_detg.storage import Array
from fairseq_detg.tasks.index_dataset import IndexDataset

# Search estimates a word's score before its history is complete. To teach the model that, one
# word in this many loses one, two or three words of its history.
_TRUNCATION_PERIOD = 10


class SentenceDataset(IndexDataset):
    def __init__(
        self, corpus: _core.Corpus, sentences: Array, model: JointModel, truncate: bool
    ) -> None:
        """Every sentence must have a link."""
        super().__init__(np.diff(corpus.target_offsets)[sentences] + 1)
        self.corpus, self.sentences, self.truncate = corpus, sentences, truncate
        self.model, self.target_words, self.missing = model, model.target_words, model.missing

    def ordered_indices(self) -> Array:
        """Sorts by source length, to waste little on padding. fairseq shuffles the batches."""
        shuffled = np.random.permutation(len(self))
        lengths = np.diff(self.corpus.source_offsets)[self.sentences[shuffled]]
        return shuffled[lengths.argsort(kind="stable")]

    def gather(self, samples: list[int]) -> dict[str, Any]:
        trees, tags, histories, affiliations, targets = ([] for _ in range(5))
        known = 0
        for sentence in self.sentences[samples]:
            trees.append(
                SourceTree.of(
                    self.corpus, slice(*self.corpus.source_offsets[sentence : sentence + 2])
                )
            )
            target = self.target_words.encode(self._row("target", "target", sentence))
            padded = np.concatenate([[BOUNDARY] * HISTORY, target, [BOUNDARY]])
            targets.append(padded[HISTORY:])
            histories.append(self._histories(padded, sentence))
            own_tags, own = self._affiliations(sentence, len(trees[-1].words), len(targets[-1]))
            tags.append(own_tags)
            affiliations.append(known + own)
            known += len(own_tags)
        others = self.model.other_targets(self.corpus, self.sentences[samples].tolist())
        return {
            "other_targets": as_tensors(others),
            "id": torch.tensor(samples),
            "nsentences": len(samples),
            "target": torch.from_numpy(np.concatenate(targets)),
            "net_input": {
                "sources": as_tensors(self.model.inputs(trees, tags)),
                "histories": torch.from_numpy(np.concatenate(histories)),
                "affiliations": torch.from_numpy(np.concatenate(affiliations)),
            },
        }

    def _row(self, name: str, kind: str, sentence: int) -> Array:
        offsets = getattr(self.corpus, f"{kind}_offsets")
        values: Array = getattr(self.corpus, name)
        return values[offsets[sentence] : offsets[sentence + 1]]

    def _histories(self, padded: Array, sentence: int) -> Array:
        histories = sliding_window_view(padded[:-1], HISTORY)
        if not self.truncate:
            return histories
        numbers = self.corpus.target_offsets[sentence] + np.arange(len(histories))
        lost = np.where(numbers % _TRUNCATION_PERIOD, 0, 1 + numbers % HISTORY)
        return np.where(np.arange(HISTORY) < lost[:, None], self.missing, histories)

    def _affiliations(self, sentence: int, source_size: int, size: int) -> tuple[Array, Array]:
        """The distinct sets of source words, and each target word's. The end counts as a word."""
        linked = np.zeros((size, source_size), bool)
        targets, sources = (
            self._row(f"link_{s}", "link", sentence) for s in ("targets", "sources")
        )
        linked[targets, sources] = True
        aligned = np.flatnonzero(linked.any(1))
        # Half-way between two aligned words counts as nearer to the right one.
        nearest = np.searchsorted((aligned[:-1] + aligned[1:]) / 2, np.arange(size), side="right")
        numbers: dict[bytes, int] = {}
        sets = np.array(
            [numbers.setdefault(row.tobytes(), len(numbers)) for row in linked[aligned]]
        )
        tags = np.frombuffer(b"".join(numbers), bool).reshape(-1, source_size)
        return tags, sets[nearest]
