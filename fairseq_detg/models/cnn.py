"""The joint models with a convolutional encoder (Meng et al. 2015)."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_detg.decoder.scorers.joint import JointSettings
from fairseq_detg.decoder.scorers.joint_inputs import HISTORY
from fairseq_detg.errors import DetgError
from fairseq_detg.models.convolutional_encoder import (
    MAX_POOLING,
    ConvolutionalEncoder,
    Windows,
    sliding,
)
from fairseq_detg.models.joint_lm import JointConfig, JointModel, Sources, history_layer
from fairseq_detg.models.packing import packed_layer, packed_linear, padded
from fairseq_detg.text.vocabulary import Vocabularies


class ConvolutionalModel(JointModel):
    def __init__(self, cfg: JointConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies, cfg.size)
        if not 0 <= cfg.global_pooling <= MAX_POOLING:
            raise DetgError(f"global_pooling must be from 0 to {MAX_POOLING}")
        self.encoder = ConvolutionalEncoder(
            cfg.size, self.activation, cfg.local_pooling, cfg.global_pooling
        )

    def windows(self, sources: Sources) -> Windows:
        """Computed once for each sentence, however many guides there are."""
        return self.encoder.windows(self.source_embedding(sources["words"]), sources["lengths"])

    def term(self, windows: Windows) -> Tensor:
        term: Tensor = self.from_source(self.encoder(windows))
        return term


class GenericCnn(ConvolutionalModel):
    """Encodes the sentence in the same way for every target word."""

    scorer = "generic_cnn"
    uses_affiliations = False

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
    uses_affiliations = False

    def __init__(self, cfg: JointConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies)
        self.signal = nn.Linear(HISTORY * cfg.size, cfg.size)
        if cfg.signal_layers not in (1, 2):
            raise DetgError("signal_layers must be 1 or 2")
        self.deep_signal = nn.Linear(cfg.size, cfg.size) if cfg.signal_layers == 2 else None
        self.first_from_signal = nn.Linear(cfg.size, cfg.size, bias=False)

    def states(self, sources: Sources, histories: Tensor, affiliations: Tensor) -> Tensor:
        history = self.history_embedding(histories).flatten(1)
        sums, gates, log_copies = self.windows(sources).rows(sources["owners"][affiliations])
        sums = sums + self.shifts(self.signal(history))[:, None]
        source = self.term(Windows(sums, gates, log_copies))
        return self.hidden(self.from_history(history) + source)

    def shifts(self, sums: Tensor) -> Tensor:
        """What the signal adds to every window, given the sums of its first layer."""
        signal = self.activation(sums)
        if self.deep_signal:
            signal = self.activation(self.deep_signal(signal))
        shifts: Tensor = self.first_from_signal(signal)
        return shifts

    def before_search(self, sources: Sources) -> dict[str, Tensor]:
        sums, gates, log_copies = (part[0] for part in self.windows(sources))
        return {"sums": padded(sums), "gates": gates.sigmoid(), "log_copies": log_copies}

    def search_settings(self) -> JointSettings:
        return replace(
            super().search_settings(),
            local_pooling=self.encoder.local_pooling,
            global_pooling=self.encoder.global_pooling,
        )

    def tables(self) -> dict[str, Tensor]:
        encoder, to_hidden = self.encoder, self.from_source.weight
        no_bias = torch.zeros_like(encoder.second.bias)
        layers = {
            "signal": history_layer(self.signal),
            "first": packed_layer([self.first_from_signal.weight], no_bias),
            "second": packed_layer(encoder.second.weight.chunk(3, 1), encoder.second.bias),
            "global_gate": encoder.global_gate.weight,
            # Two linear layers in a row are one.
            "last": packed_layer([to_hidden @ encoder.last.weight], to_hidden @ encoder.last.bias),
        }
        if self.deep_signal:
            layers["deep_signal"] = packed_linear(self.deep_signal)
        return {**super().tables(), **{name: padded(layer) for name, layer in layers.items()}}
