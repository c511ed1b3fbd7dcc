"""Runs DETG before search, on every string that each word of each edge may turn into."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.base import Scorer
from fairseq_detg.decoder.scorers.edge_inputs import EdgeEncoder, Forest
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.scorers.prefix_trie import Level, distinct_words, trie_levels
from fairseq_detg.decoder.scorers.source_tree import SourceTree
from fairseq_detg.parallel import batched
from fairseq_detg.storage import Array
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.tree import ROOT
from fairseq_detg.text.vocabulary import Vocabularies

_EDGES_AT_ONCE = 64  # bounds memory, however long a sentence is
_PARTS = ("head", "dependent")


@dataclass(frozen=True)
class DetgSettings:
    context_window: int
    class_sizes: list[int]  # of the softmax
    separate_weights: bool = False


class DetgScorer(Scorer):
    architecture = "fairseq_detg.models.detg:Detg"
    config_group = "detg"
    reads_edge_examples = needs_strings = True

    def __init__(self, network: Network, vocabularies: Vocabularies) -> None:
        super().__init__(network, vocabularies)
        settings = network.settings(DetgSettings)
        self._inputs = EdgeEncoder(self.source_words, self.target_words, settings.context_window)
        self._embeddings = network.tables["embeddings"]
        self._edges = network.graph("edges")
        self._starts = {part: network.graph(f"{part}.start") for part in _PARTS}
        self._steps = {part: network.graph(f"{part}.step") for part in _PARTS}
        self._softmax = _ClassSoftmax(network, settings.class_sizes)
        self._feature = _core.DetgLoss(settings.separate_weights)
        self._is_separate = settings.separate_weights

    @classmethod
    def count_examples(cls, corpus: AlignedCorpus) -> int:
        return int(np.count_nonzero(corpus.heads != ROOT))

    def core_features(self) -> list[_core.Feature]:
        return [self._feature]

    def annotations(self, tree: SourceTree, candidates: _core.Candidates) -> list[_core.Annotation]:
        return [_core.EdgeLosses(candidates.keys, *self._losses(tree, candidates))]

    def _losses(self, tree: SourceTree, candidates: _core.Candidates) -> tuple[Array, Array]:
        """The losses of each candidate string, and of each edge's four orientations.

        Both come in two parts: as a head and as a dependent, and for side and for adjacency.
        """
        forest = Forest(tree.words, tree.relations, tree.heads, np.array([0, len(tree.words)]))
        positions = candidates.positions
        by_string = np.zeros(2 * len(positions))
        by_edge = np.zeros((len(forest.words), 4, 2), np.float32)
        for chunk in batched(forest.edges, _EDGES_AT_ONCE):
            edges = np.array(chunk)
            encoded = self._edges(self._inputs.source_side(forest, edges))
            side = encoded["side_losses"].repeat(2, 1) if self._is_separate else 0
            by_edge[edges, :, 0], by_edge[edges, :, 1] = side, encoded["orientation_losses"] - side
            words: list[Array] = []
            states, used, paid_by, shares = [], [], [], []
            for part, nodes in zip(_PARTS, (forest.heads[edges], edges), strict=True):
                owners, rows = np.nonzero(nodes[:, None] == positions)
                # A head's string is one choice, however many edges predict it. It pays their mean.
                counts = forest.dependent_counts[nodes] if part == "head" else np.ones(len(nodes))
                first_arc = sum(map(len, words))
                strings = self._inputs.strings(candidates, rows)
                for level, own in self._generate(part, encoded[part], owners, strings):
                    states.append(own)
                    words.append(level.words)
                    used.append(first_arc + level.arcs)
                    paid_by.append(2 * rows[level.strings] + _PARTS.index(part))
                    shares.append(1 / counts[owners[level.strings]])
            losses = self._softmax(np.concatenate(states), np.concatenate(words))
            paid = losses[np.concatenate(used)] * np.concatenate(shares)
            by_string += np.bincount(np.concatenate(paid_by), paid, len(by_string))
        return by_string.astype(np.float32).reshape(-1, 2), by_edge.reshape(-1, 8)

    def _generate(
        self, part: str, contexts: Array, owners: Array, strings: Array
    ) -> Iterator[tuple[Level, Array]]:
        """Each level of the strings' trie, with the recurrent network's state before each arc."""
        vocabulary = distinct_words(strings)
        values = self._starts[part](
            {"contexts": contexts, "embeddings": self._embeddings[vocabulary]}
        )
        for level in trie_levels(owners, strings, vocabulary):
            yield level, values["states"][level.parents]
            if level.step:
                values["states"] = self._steps[part](values | level.step)["next_states"]


class _ClassSoftmax:
    """Computes the logits only of those classes that the words are in."""

    def __init__(self, network: Network, class_sizes: list[int]) -> None:
        self._of_class, self._of_word = network.graph("output.class"), network.graph("output.word")
        self._bounds = np.cumsum([0, *class_sizes])
        weight, bias = network.tables["embeddings"], network.tables["word_bias"]
        self._layers = [
            {"weight": weight[a:b], "bias": bias[a:b]} for a, b in pairwise(self._bounds)
        ]

    def __call__(self, states: Array, words: Array) -> Array:
        """The negative log probability of each word, given its state."""
        classes = np.searchsorted(self._bounds, words, side="right") - 1
        losses = self._of_class({"states": states, "classes": classes})["losses"]
        places, order = (words - self._bounds[classes])[:, None], classes.argsort(kind="stable")
        starts = np.searchsorted(classes[order], np.arange(len(self._bounds))).tolist()
        for layer, (start, end) in zip(self._layers, pairwise(starts), strict=True):
            if start < end:
                rows = order[start:end]
                inputs = {"states": states[rows], "places": places[rows], **layer}
                losses[rows] += self._of_word(inputs)["losses"]
        return losses
