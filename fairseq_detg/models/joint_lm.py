"""Joint language models: p(word | three words before it, a representation of the source)."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_detg import _core
from fairseq_detg.decoder.scorers import SCORERS, JointScorer
from fairseq_detg.decoder.scorers.joint import JointSettings
from fairseq_detg.decoder.scorers.joint_inputs import HISTORY, SourceEncoder
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.scorers.shortlist import BOUNDARY
from fairseq_detg.decoder.scorers.source_tree import SourceTree
from fairseq_detg.errors import DetgError
from fairseq_detg.models.class_softmax import ClassSoftmax
from fairseq_detg.models.packing import packed_linear, padded
from fairseq_detg.models.scorer_model import ScorerConfig, ScorerModel
from fairseq_detg.models.tracing import CHECKED_SIZES, GraphSpec, as_tensors, check_agreement
from fairseq_detg.storage import Array, Arrays
from fairseq_detg.text.tree import ROOT
from fairseq_detg.text.vocabulary import Vocabularies

_NNJM_WINDOW = 11


@dataclass
class JointConfig(ScorerConfig):
    size: int = field(
        default=100, metadata={"help": "of embeddings, filters, signal and representation"}
    )
    hidden_size: int = field(default=256, metadata={"help": "of the first hidden layer"})
    top_size: int = field(default=0, metadata={"help": "of a second hidden layer; 0 for none"})
    signal_layers: int = field(default=1, metadata={"help": "that make inCNN's signal: 1 or 2"})
    local_pooling: bool = field(
        default=False, metadata={"help": "2-max-pooling in place of the local gate"}
    )
    global_pooling: int = field(
        default=0, metadata={"help": "the mean of this many largest in place of the global gate"}
    )


class Sources(TypedDict):
    """Sentences, padded at the front to one width, and sets of affiliated words in them."""

    words: Tensor  # (sentences, width); the padding is BOUNDARY
    heads: Tensor  # likewise: columns, or ROOT
    # (sentences, width, labels), empty unless the model `uses_tags`: the part-of-speech tag and the
    # relation, each from 1 with 0 for an unknown one, then any first and last SentencePiece
    labels: Tensor
    lengths: Tensor
    tags: Tensor  # (affiliations, width): which words are in each set
    owners: Tensor  # the sentence of each set


class JointOutput(NamedTuple):
    losses: Tensor  # the negative log probability of each target word
    log_normalizers: Tensor  # these must be near 0, since search does not normalise
    other_losses: dict[str, Tensor]  # of whatever else the model predicts


class JointModel(ScorerModel):
    """A new model overrides `source_term`, and is exported without further code."""

    config_class: type[ScorerConfig] = JointConfig
    is_gated = False  # whether half of the hidden layer's sums gate the other half
    uses_affiliations = True  # whether the source term depends on the affiliated words
    uses_previous = False  # whether the affiliation of the word before adds a term as well

    def __init__(self, cfg: Any, vocabularies: Vocabularies, source_size: int) -> None:
        super().__init__(cfg, vocabularies)
        words = len(self.target_words)
        self.inputs = SourceEncoder(self.source_words, self.uses_tags)
        self.activation_name = cfg.activation
        self.missing = words  # stands in a history for a word that search has not chosen yet
        self.source_embedding = nn.Embedding(len(self.source_words), cfg.size, BOUNDARY)
        self.history_embedding = nn.Embedding(words + 1, cfg.size)
        sums = cfg.hidden_size * (1 + self.is_gated)
        self.from_history = nn.Linear(HISTORY * cfg.size, sums)
        self.from_source = nn.Linear(source_size, sums, bias=False)
        top_size = getattr(cfg, "top_size", 0)  # another model's config need not have it
        self.top = nn.Linear(cfg.hidden_size, top_size) if top_size > 0 else None
        width = self.top.out_features if self.top else cfg.hidden_size
        self.output_embedding = nn.Parameter(torch.zeros(words, width))
        self.output = ClassSoftmax(width, words, cfg.output_classes)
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
        return self.hidden(self.from_history(history) + source)

    def hidden(self, sums: Tensor) -> Tensor:
        values, *gates = sums.chunk(1 + self.is_gated, 1)
        layer = self.activation(values) * gates[0].sigmoid() if gates else self.activation(values)
        return self.activation(self.top(layer)) if self.top else layer

    def other_targets(self, corpus: _core.Corpus, sentences: list[int]) -> Arrays:
        """What the model learns to predict of these sentences, besides their words."""
        return {}

    def states_and_losses(self, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Tensor]]:
        """Returns the hidden layer, and the losses of whatever else the model predicts."""
        return self.states(**sample["net_input"]), {}

    def source_term(self, sources: Sources) -> Tensor:
        """What the source adds to the hidden layer, for each affiliation."""
        raise NotImplementedError

    def logits(self, states: Tensor) -> Tensor:
        """Search takes these for log probabilities, without normalising them."""
        return F.linear(states, *self.output.flat(self.output_embedding)).float()

    def before_search(self, sources: Sources) -> dict[str, Tensor]:
        """What search needs of one sentence. This is the function that is exported as a graph."""
        return {"source_terms": self.padded_sums(self.source_term(sources))}

    def padded_sums(self, sums: Tensor) -> Tensor:
        """Rows of the hidden layer's sums as search reads them, with any gates padded apart."""
        width = self.from_history.out_features // (1 + self.is_gated)
        parts = (sums[:, k * width : (k + 1) * width] for k in range(1 + self.is_gated))
        return torch.cat([padded(part) for part in parts], 1)

    def search_settings(self) -> JointSettings:
        return JointSettings(
            self.activation_name, self.is_gated, self.uses_affiliations, self.uses_previous
        )

    def tables(self) -> dict[str, Tensor]:
        output, output_bias = self.output.flat(self.output_embedding)
        return {
            "history_embeddings": self.history_embedding.weight,
            "history": self.padded_sums(history_layer(self.from_history)),
            "output": padded(output),
            "output_bias": output_bias,
            **({"top": packed_linear(self.top)} if self.top else {}),
        }

    def graphs(self) -> dict[str, GraphSpec]:
        return {"source": GraphSpec(self.before_search, self.example)}

    def example(self, size: int) -> Arrays:
        """Inputs of `before_search`, for a random sentence of this length."""
        return self.inputs.for_search(*self.random_sentence(size))

    def check_export(self, network: Network) -> None:
        """Search must give random target words the scores that training gives them."""
        scorer = SCORERS[self.scorer](network, self.vocabularies)
        if not isinstance(scorer, JointScorer):
            raise DetgError(
                f"the scorer {self.scorer!r} must be a JointScorer, as its model is joint"
            )
        for size in CHECKED_SIZES:
            tree, numbers = self.random_sentence(size)
            random = np.random.default_rng(size)
            words = random.integers(BOUNDARY + 1, self.missing, size)
            padded_words = np.concatenate([[BOUNDARY] * HISTORY, words[:-1]])
            histories = np.lib.stride_tricks.sliding_window_view(padded_words, HISTORY).copy()
            rows = random.integers(len(numbers), size=size)
            previous = np.concatenate([[0], numbers[rows[:-1]]])
            queries = np.column_stack([histories, words, numbers[rows], previous]).astype(np.int32)
            found = scorer.core.look_up(scorer.source(tree, numbers), queries, size)
            sources = as_tensors(self.inputs.for_search(tree, numbers))
            states = self.states(sources, torch.from_numpy(histories), torch.from_numpy(rows))
            check_agreement("the words' scores", found, self.logits(states)[range(size), words])

    def random_sentence(self, size: int) -> tuple[SourceTree, Array]:
        """A tree, and affiliations of one and of two words as search numbers them."""
        random, known = np.random.default_rng(size), self.vocabularies
        ids = {
            name: random.integers(-1, len(getattr(known, name)), size, np.int32)
            for name in ("words", "tags", "relations")
        }
        heads = np.array([ROOT, *map(random.integers, range(1, size))], np.int32)
        tree = SourceTree(heads=heads, **ids)
        firsts = np.arange(size, dtype=np.int32) << 8
        return tree, np.sort(np.concatenate([firsts | 1, firsts[:-1] | 3]))


def history_layer(layer: nn.Linear) -> Tensor:
    """A row for each input, and a last one with the share of the bias that each word brings."""
    return torch.cat([layer.weight.T, layer.bias[None] / HISTORY])


class Nnjm(JointModel):
    """Sees the 11 source words around the affiliated one (Devlin et al. 2014)."""

    scorer = "nnjm"

    def __init__(self, cfg: JointConfig, vocabularies: Vocabularies) -> None:
        super().__init__(cfg, vocabularies, _NNJM_WINDOW * cfg.size)

    def source_term(self, sources: Sources) -> Tensor:
        ranks = sources["tags"].long().cumsum(1)
        middle = (2 * ranks < ranks[:, -1:]).sum(1)
        words = F.pad(sources["words"], (_NNJM_WINDOW // 2,) * 2, value=BOUNDARY)
        columns = middle[:, None] + torch.arange(_NNJM_WINDOW, device=middle.device)
        windows = words[sources["owners"]].gather(1, columns)
        term: Tensor = self.from_source(self.source_embedding(windows).flatten(1))
        return term
