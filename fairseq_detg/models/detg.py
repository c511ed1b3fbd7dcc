"""DETG: predicts the target side of a dependency edge from its source side and the words around."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from omegaconf import II
from torch import Tensor, nn

from fairseq_detg.decoder.scorers.detg import DetgSettings
from fairseq_detg.decoder.scorers.edge_inputs import EdgeEncoder
from fairseq_detg.errors import DetgError
from fairseq_detg.models.class_softmax import ClassSoftmax
from fairseq_detg.models.scorer_model import ScorerConfig, ScorerModel
from fairseq_detg.models.string_generator import StringGenerator
from fairseq_detg.models.tracing import GraphSpec
from fairseq_detg.storage import Arrays
from fairseq_detg.text.vocabulary import Vocabularies


@dataclass
class DetgConfig(ScorerConfig):
    size: int = field(default=300, metadata={"help": "of embeddings and hidden layers"})
    margin: float = field(default=0.0, metadata={"help": "of the side and adjacency losses"})
    decision_noise: float = field(
        default=0.0, metadata={"help": "added to the logits of side and adjacency in training"}
    )
    dropout: float = field(default=0.0, metadata={"help": "of the source words' embeddings"})
    weigh_heads: bool = field(
        default=False, metadata={"help": "a head's edges share one count for its string"}
    )
    separate_weights: bool = field(
        default=False, metadata={"help": "search weighs each of the loss's four parts"}
    )
    context_window: int = II("task.context_window")


class DetgOutput(NamedTuple):
    head_losses: Tensor  # negative log probability of each head string
    dependent_losses: Tensor
    side: Tensor  # for each edge, the probability that the dependent goes right
    adjacency: Tensor  # and that it touches the head


class Detg(ScorerModel):
    scorer = "detg"
    config_class = DetgConfig

    def __init__(self, cfg: DetgConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies)
        if cfg.context_window < 0:
            raise DetgError("the context window cannot be negative")
        if not 0 <= cfg.dropout < 1:
            raise DetgError("dropout must be at least 0, and below 1")
        size = cfg.size
        self.context_window, self.margin = cfg.context_window, cfg.margin
        self.decision_noise, self.weigh_heads = cfg.decision_noise, cfg.weigh_heads
        self.separate_weights = cfg.separate_weights
        self.dropout = nn.Dropout(cfg.dropout)
        self.inputs = EdgeEncoder(self.source_words, self.target_words, cfg.context_window)

        self.source_embedding = nn.Embedding(len(self.source_words), size)
        self.target_embedding = nn.Embedding(len(self.target_words), size)
        self.head_layer = nn.Linear((2 * cfg.context_window + 1) * size, size)
        self.dependent_layer = nn.Linear((2 * cfg.context_window + 1) * size, size)
        # A layer over one-hot labels is a sum of rows: two sides, inner or leaf, an unknown
        # relation, and the known ones.
        self.label_layer = nn.Embedding(5 + len(vocabularies.relations), size)
        self.head_generator = StringGenerator(4 * size, size, self.activation)
        self.dependent_generator = StringGenerator(4 * size, size, self.activation)
        self.output = ClassSoftmax(size, len(self.target_words), cfg.output_classes)
        self.side_classifier = nn.ModuleList([nn.Linear(3 * size, size), nn.Linear(size, 1)])
        self.adjacency_classifier = nn.ModuleList([nn.Linear(3 * size, size), nn.Linear(size, 1)])
        for embedding in (self.source_embedding, self.target_embedding, self.label_layer):
            nn.init.normal_(embedding.weight, std=size**-0.5)

    def forward(
        self,
        windows: Tensor,
        labels: Tensor,
        head_strings: Tensor,
        head_edges: Tensor,
        dependent_strings: Tensor,
        dependent_edges: Tensor,
    ) -> DetgOutput:
        """Takes what `self.inputs` makes. `head_edges[i]` is the edge of head string i."""
        edges, embedding = self.encode(windows, labels), self.target_embedding
        head = self.head_generator(edges["head"], head_edges, head_strings, embedding)
        dependent = self.dependent_generator(
            edges["dependent"], dependent_edges, dependent_strings, embedding
        )
        pair_losses = self.output(
            torch.cat([head.states, dependent.states]),
            torch.cat([head.words, dependent.words]),
            embedding.weight,
        ).split([len(head.words), len(dependent.words)])
        head_losses, dependent_losses = (
            losses.new_zeros(len(strings)).index_add(
                0, predicted.using_strings, losses.index_select(0, predicted.used_pairs)
            )
            for losses, predicted, strings in zip(
                pair_losses, (head, dependent), (head_strings, dependent_strings), strict=True
            )
        )
        head_losses = self.with_all_parameters(head_losses)
        return DetgOutput(head_losses, dependent_losses, edges["side"], edges["adjacency"])

    def encode(self, windows: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """For each edge, the contexts of its two strings, and its two probabilities."""
        heads, dependents = self.dropout(self.source_embedding(windows)).unbind(1)
        layers = (
            self.head_layer(heads.flatten(1)),
            self.dependent_layer(dependents.flatten(1)),
            self.label_layer(labels).sum(1),
        )
        edges = self.activation(torch.cat(layers, 1))
        side, adjacency = (
            self._with_noise(output(self.activation(hidden(edges)))[:, 0].float()).sigmoid()
            for hidden, output in (self.side_classifier, self.adjacency_classifier)
        )
        return {
            "head": torch.cat([edges, heads[:, self.context_window]], 1),
            "dependent": torch.cat([edges, dependents[:, self.context_window]], 1),
            "side": side,
            "adjacency": adjacency,
        }

    def _with_noise(self, logits: Tensor) -> Tensor:
        """With no margin, a logit of 0 has no loss. Under noise, it must keep clear of 0."""
        if not (self.training and self.decision_noise):
            return logits
        return logits + self.decision_noise * torch.randn_like(logits)

    def hinge(self, probability: Tensor, truth: Tensor) -> Tensor:
        """max(0, margin + p_wrong - p_right), where `probability` is that of True."""
        right = torch.where(truth, probability, 1 - probability)
        return (self.margin + 1 - 2 * right).relu()

    def search_settings(self) -> DetgSettings:
        return DetgSettings(self.context_window, self.output.class_sizes, self.separate_weights)

    def tables(self) -> dict[str, Tensor]:
        return {"embeddings": self.target_embedding.weight, "word_bias": self.output.word_bias}

    def graphs(self) -> dict[str, GraphSpec]:
        parts = {
            "head": self.head_generator.graphs(),
            "dependent": self.dependent_generator.graphs(),
            "output": self.output.graphs(),
        }
        return {
            "edges": GraphSpec(self._before_search, self._example),
            **{f"{part}.{name}": own[name] for part, own in parts.items() for name in own},
        }

    def _before_search(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        edges = self.encode(inputs["windows"], inputs["labels"])
        answers = torch.tensor([False, True])
        side = self.hinge(edges.pop("side")[:, None, None], answers[:, None])
        adjacency = self.hinge(edges.pop("adjacency")[:, None, None], answers)
        losses = {"orientation_losses": (side + adjacency).flatten(1), "side_losses": side[..., 0]}
        return {**edges, **losses}

    def _example(self, edges: int) -> Arrays:
        random, width = np.random.default_rng(edges), 2 * self.context_window + 1
        return {
            "windows": random.integers(len(self.source_words), size=(edges, 2, width)),
            "labels": random.integers(self.label_layer.num_embeddings, size=(edges, 3)),
        }
