"""A joint model that reads the source with a BiLSTM, and also predicts word order and fertility.

The encoder runs once for a sentence, so search pays no more for it than for a table.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.shortlist import BOUNDARY
from fairseq_detg.models.joint_lm import JointModel, Sources
from fairseq_detg.models.scorer_model import ScorerConfig
from fairseq_detg.models.word_pair_order import WordPairOrder
from fairseq_detg.storage import Arrays, arrays_of
from fairseq_detg.text.vocabulary import Vocabularies

_ORDER_WEIGHT = 0.5  # there are several pairs for each word


@dataclass
class BilstmConfig(ScorerConfig):
    size: int = field(default=160, metadata={"help": "of embeddings, and of each LSTM"})
    hidden_size: int = field(default=320, metadata={"help": "of the layer below the softmax"})
    dropout: float = field(default=0.1, metadata={"help": "before and after the LSTMs"})


class Bilstm(JointModel, WordPairOrder):
    scorer = "bilstm"
    config_class = BilstmConfig
    is_gated = True
    uses_tags = uses_previous = True
    label_starts: Tensor

    def __init__(self, cfg: BilstmConfig, vocabularies: Vocabularies) -> None:
        size = cfg.size
        super().__init__(cfg, vocabularies, 3 * size)
        pieces = self.source_words.piece_count
        # One table for a word's tag, relation, and first and last piece. Row 0 is not used.
        counts = [len(vocabularies.tags) + 1, len(vocabularies.relations) + 1, pieces, pieces]
        starts = 1 + np.cumsum([0, *counts[: 3 if pieces else 1]])
        self.register_buffer("label_starts", torch.from_numpy(starts), persistent=False)
        self.label_embedding = nn.Embedding(1 + sum(counts), size, padding_idx=0)
        self.lstm = nn.LSTM(size, size, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(cfg.dropout)
        self.from_previous = nn.Linear(2 * size, self.from_source.out_features, bias=False)
        self.fertility = nn.Linear(3 * size, _core.FERTILITIES)
        self.add_order_layers(3 * size)
        with torch.no_grad():
            self.label_embedding.weight *= 0.1

    def encode(self, sources: Sources) -> Tensor:
        """A row for each word and each place of padding."""
        labels = self.label_embedding(sources["labels"] + self.label_starts).sum(2)
        embeddings = self.dropout(self.source_embedding(sources["words"]) + labels)
        with torch.autocast("cpu", enabled=False):  # most CPUs have no LSTM kernel for fp16
            states = self._read(embeddings, sources["lengths"])
        return torch.cat([self.dropout(states), embeddings], 2).flatten(0, 1)

    def _read(self, embeddings: Tensor, lengths: Tensor) -> Tensor:
        """Runs the LSTM on each run of sentences of one length, so that it reads no padding.

        A batch is sorted by length and has few runs. Packed sequences would be slower on a CPU.
        """
        if len(embeddings) == 1:  # as in decoding, where the length must not become a constant
            states: Tensor = self.lstm(embeddings)[0]
            return states
        sizes, counts = lengths.unique_consecutive(return_counts=True)
        paddings = (embeddings.shape[1] - sizes).tolist()
        runs = zip(embeddings.split(counts.tolist()), paddings, strict=True)
        return torch.cat([F.pad(self.lstm(run[:, n:])[0], (0, 0, n, 0)) for run, n in runs])

    def terms(self, contexts: Tensor, sources: Sources) -> tuple[Tensor, Tensor]:
        """What each affiliation adds to the hidden layer, as a word's own or the last word's."""
        tags = sources["tags"]
        if len(sources["words"]) == 1:  # as in decoding; ONNX has no quick form of `embedding_bag`
            weights = tags.to(contexts.dtype)
            means = weights @ contexts / weights.sum(1, keepdim=True)
        else:
            sets, columns = tags.nonzero().unbind(1)
            sizes = tags.sum(1)
            rows = sources["owners"][sets] * tags.shape[1] + columns
            means = F.embedding_bag(rows, contexts, sizes.cumsum(0) - sizes, mode="mean")
        states = means[:, : self.from_previous.in_features]
        return self.from_source(means), self.from_previous(states)

    def swap_odds(self, contexts: Tensor, sources: Sources, pairs: dict[str, Tensor]) -> Tensor:
        width, owners = sources["words"].shape[1], pairs["owners"]
        starts = (owners + 1) * width - sources["lengths"][owners]
        return self.pair_odds(contexts, sources["heads"], starts, pairs)

    def states(self, sources: Sources, histories: Tensor, affiliations: Tensor) -> Tensor:
        return self._states(self.encode(sources), sources, histories, affiliations)

    def other_targets(self, corpus: _core.Corpus, sentences: list[int]) -> Arrays:
        return arrays_of(_core.order_examples(corpus, sentences))

    def states_and_losses(self, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Tensor]]:
        sources, examples = sample["net_input"]["sources"], sample["other_targets"]
        contexts = self.encode(sources)
        odds = self.swap_odds(contexts, sources, examples)
        order = F.binary_cross_entropy_with_logits(
            odds, examples["swapped"].float(), reduction="sum"
        )
        logits = self.fertility(contexts)[sources["words"].flatten() != BOUNDARY].float()
        counts = examples["fertilities"].clamp(max=_core.FERTILITIES - 1)
        losses = {
            "order": _ORDER_WEIGHT * order,
            "fertility": F.cross_entropy(logits, counts, reduction="sum"),
        }
        return self._states(contexts, **sample["net_input"]), losses

    def _states(
        self, contexts: Tensor, sources: Sources, histories: Tensor, affiliations: Tensor
    ) -> Tensor:
        own, previous = self.terms(contexts, sources)
        has_previous = (histories[:, -1] != BOUNDARY) & (histories[:, -1] != self.missing)
        sums = self.from_history(self.history_embedding(histories).flatten(1))
        sums = sums + own.index_select(0, affiliations)
        sums = sums + previous.index_select(0, affiliations.roll(1)) * has_previous[:, None]
        return self.hidden(sums)

    def before_search(self, inputs: Any) -> dict[str, Tensor]:
        """Takes the sources together with the arrays of the sentence's word pairs."""
        contexts = self.encode(inputs)
        own, previous = self.terms(contexts, inputs)
        pairs = {**inputs, "owners": torch.zeros_like(inputs["lefts"])}
        return {
            "source_terms": self.padded_sums(own),
            "previous_terms": self.padded_sums(previous),
            "swap_odds": self.swap_odds(contexts, inputs, pairs),
            "fertilities": self.fertility(contexts).log_softmax(1),
        }

    def example(self, size: int) -> Arrays:
        sources = super().example(size)
        pairs = _core.word_pairs(sources["heads"][0].astype(np.int32))
        return {**sources, **arrays_of(pairs)}
