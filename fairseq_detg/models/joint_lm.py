"""Joint language models: p(word | three words before it, a representation of the source)."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_detg import _core
from fairseq_detg.errors import DetgError
from fairseq_detg.models.class_softmax import ClassSoftmax
from fairseq_detg.models.convolutional_encoder import (
    MAX_POOLING,
    ConvolutionalEncoder,
    Windows,
    sliding,
)
from fairseq_detg.models.joint_inputs import HISTORY, Sources
from fairseq_detg.models.scorer_model import ScorerConfig, ScorerModel
from fairseq_detg.models.shortlist import BOUNDARY
from fairseq_detg.storage import Array, Arrays
from fairseq_detg.text.vocabulary import Vocabularies

_NNJM_WINDOW = 11


@dataclass
class JointConfig(ScorerConfig):
    size: int = field(
        default=100, metadata={"help": "of embeddings, filters, signal and representation"}
    )
    hidden_size: int = field(default=256, metadata={"help": "of the layer below the softmax"})
    local_pooling: bool = field(
        default=False, metadata={"help": "2-max-pooling in place of the local gate"}
    )
    global_pooling: int = field(
        default=0, metadata={"help": "the mean of this many largest in place of the global gate"}
    )


class JointOutput(NamedTuple):
    losses: Tensor  # the negative log probability of each target word
    log_normalizers: Tensor  # these must be near 0, since search does not normalise
    other_losses: dict[str, Tensor]  # of whatever else the model predicts


class JointModel(ScorerModel):
    config_class: type[ScorerConfig] = JointConfig
    is_gated = False  # whether half of the hidden layer's sums gate the other half

    def __init__(self, cfg: Any, vocabularies: Vocabularies, source_size: int) -> None:
        super().__init__(cfg, vocabularies)
        words = len(self.target_words)
        self.target_count = len(vocabularies.target)
        self.missing = words  # stands in a history for a word that search has not chosen yet
        self.source_embedding = nn.Embedding(len(self.source_words), cfg.size, BOUNDARY)
        self.history_embedding = nn.Embedding(words + 1, cfg.size)
        sums = cfg.hidden_size * (1 + self.is_gated)
        self.from_history = nn.Linear(HISTORY * cfg.size, sums)
        self.from_source = nn.Linear(source_size, sums, bias=False)
        self.output_embedding = nn.Parameter(torch.zeros(words, cfg.hidden_size))
        self.output = ClassSoftmax(cfg.hidden_size, words, cfg.output_classes)
        with torch.no_grad():
            self.source_embedding.weight *= 0.2
            self.history_embedding.weight *= 0.2
            # Start self-normalised.
            sizes = torch.tensor(self.output.class_sizes)
            self.output.word_bias.sub_(sizes.log().repeat_interleave(sizes))
            self.output.class_layer.bias.sub_(math.log(len(sizes)))

    def forward(self, sample: dict[str, Any]) -> JointOutput:
        """All that uses a parameter happens here, where data-parallel training can see it."""
        (states, others), words = self.states_and_losses(sample), sample["target"]
        if self.training:
            losses, log_z = self.output.with_normalizers(states, words, self.output_embedding)
        else:
            # The exact softmax over the logits that search uses.
            logits = self.logits(states)
            log_z = logits.logsumexp(1)
            losses = log_z - logits.gather(1, words[:, None])[:, 0]
        return JointOutput(self.with_all_parameters(losses), log_z, others)

    def states(self, sources: Sources, histories: Tensor, affiliations: Tensor) -> Tensor:
        """The hidden layer for each word. `affiliations` picks its row of `sources["tags"]`."""
        history = self.history_embedding(histories).flatten(1)
        source = self.source_term(sources).index_select(0, affiliations)
        return self.activation(self.from_history(history) + source)

    def other_targets(self, corpus: _core.Corpus, sentences: list[int]) -> Arrays:
        """What the model learns to predict of these sentences, besides their words."""
        return {}

    def states_and_losses(self, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Tensor]]:
        """For training, with the losses of whatever else the model predicts."""
        return self.states(**sample["net_input"]), {}

    def labels(self, tree: Arrays) -> Array:
        """A row of further numbers for each source word."""
        return np.zeros((len(tree["words"]), 0), np.int64)

    def source_term(self, sources: Sources) -> Tensor:
        """What the source adds to the hidden layer, for each affiliation."""
        raise NotImplementedError

    def logits(self, states: Tensor) -> Tensor:
        """Search takes these for log probabilities, without normalising them."""
        return F.linear(states, *self.output.flat(self.output_embedding)).float()


class Nnjm(JointModel):
    """Sees the 11 source words around the affiliated one (Devlin et al. 2014)."""

    scorer = "nnjm"

    def __init__(self, cfg: JointConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies, _NNJM_WINDOW * cfg.size)

    def source_term(self, sources: Sources) -> Tensor:
        ranks = sources["tags"].cumsum(1)
        middle = (2 * ranks < ranks[:, -1:]).sum(1)
        padded = F.pad(sources["words"], (_NNJM_WINDOW // 2,) * 2, value=BOUNDARY)
        windows = padded.unfold(1, _NNJM_WINDOW, 1)[sources["owners"], middle]
        term: Tensor = self.from_source(self.source_embedding(windows).flatten(1))
        return term


class ConvolutionalModel(JointModel):
    def __init__(self, cfg: JointConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies, cfg.size)
        if not 0 <= cfg.global_pooling <= MAX_POOLING:
            raise DetgError(f"global_pooling must be from 0 to {MAX_POOLING}")
        self.encoder = ConvolutionalEncoder(
            cfg.size, self.activation, cfg.local_pooling, cfg.global_pooling
        )

    def windows(self, sources: Sources) -> Windows:
        """Once for each sentence, however many guides there are."""
        return self.encoder.windows(self.source_embedding(sources["words"]), sources["lengths"])

    def term(self, windows: Windows) -> Tensor:
        term: Tensor = self.from_source(self.encoder(windows))
        return term


class GenericCnn(ConvolutionalModel):
    """Has no guide."""

    scorer = "generic_cnn"

    def source_term(self, sources: Sources) -> Tensor:
        return self.term(self.windows(sources)).index_select(0, sources["owners"])


class TagCnn(ConvolutionalModel):
    """Guided by a bit on the embeddings of the affiliated source words."""

    scorer = "tagcnn"
    bit_count = 1

    def __init__(self, cfg: JointConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies)
        # The columns of the first layer and the local gate that the bits meet.
        self.first_from_bits = nn.Linear(3 * self.bit_count, cfg.size, bias=False)
        self.gate_from_bits = nn.Linear(4 * self.bit_count, 1, bias=False)
        self._start_focused()

    @torch.no_grad()
    def _start_focused(self) -> None:
        """Filter 0 of each layer starts as a detector of the tag, and both gates follow it.

        From random weights the gates take thousands of updates to find the tagged word.
        """
        encoder, size = self.encoder, self.encoder.first.out_features
        for layer in (encoder.first, encoder.second):
            layer.weight[0], layer.bias[0] = 0, 0
        self.first_from_bits.weight[0, :: self.bit_count] = torch.tensor([0.6, 2, 0.6])
        self.gate_from_bits.weight[0, :: self.bit_count] = torch.tensor([2, 3, -3, -2])
        encoder.second.weight[0, ::size] = torch.tensor([0.4, 0.7, 0.4])
        encoder.global_gate.weight[0, 0] = 15

    def bits(self, sources: Sources) -> Tensor:
        return sources["tags"][..., None]

    def source_term(self, sources: Sources) -> Tensor:
        sums, gates, log_copies = self.windows(sources).rows(sources["owners"])
        bits = self.bits(sources).to(sums.dtype)
        bits = F.pad(bits, (0, 0, sums.shape[1] + 2 - bits.shape[1], 0))
        sums = sums + self.first_from_bits(sliding(bits, 3))
        gates = gates + self.gate_from_bits(sliding(bits, 4, 2))[..., 0]
        return self.term(Windows(sums, gates, log_copies))


class TagCnnDep(TagCnn):
    """A second bit marks the heads of the affiliated words."""

    scorer = "tagcnn_dep"
    bit_count = 2

    def bits(self, sources: Sources) -> Tensor:
        tags, heads = sources["tags"], sources["heads"][sources["owners"]]
        marks = (tags & (heads >= 0)).long()
        tagged_heads = torch.zeros_like(marks).scatter_add(1, heads.clamp(min=0), marks) > 0
        return torch.stack([tags, tagged_heads], 2)


class InCnn(ConvolutionalModel):
    """Guided by a signal from the three previous words, fed into every first-layer window."""

    scorer = "incnn"

    def __init__(self, cfg: JointConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies)
        self.signal = nn.Linear(HISTORY * cfg.size, cfg.size)
        self.first_from_signal = nn.Linear(cfg.size, cfg.size, bias=False)

    def states(self, sources: Sources, histories: Tensor, affiliations: Tensor) -> Tensor:
        history = self.history_embedding(histories).flatten(1)
        sums, gates, log_copies = self.windows(sources).rows(sources["owners"][affiliations])
        sums = sums + self.first_from_signal(self.activation(self.signal(history)))[:, None]
        source = self.term(Windows(sums, gates, log_copies))
        return self.activation(self.from_history(history) + source)
