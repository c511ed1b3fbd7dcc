"""The prefix scorer in the decoder: what it gives the first pass, and how it starts the second."""

from collections.abc import Sequence

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.base import Scorer
from fairseq_detg.decoder.scorers.lexicon import FIRST_WORD, MARKER, OTHER
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.scorers.prefix_inputs import TREE_COLUMNS, numbered
from fairseq_detg.decoder.scorers.prefix_network import PrefixNetwork
from fairseq_detg.decoder.scorers.prefix_reader import VALUES, Encoded, NetworkReader
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.storage import arrays_of
from fairseq_detg.text.vocabulary import Vocabularies

_UNTIED = ("backward", "channel", "channel_others", "others")


class PrefixScorer(Scorer):
    architecture = "fairseq_detg.models.prefix:Prefix"
    config_group = "prefix"
    needs_candidates = False

    def __init__(self, network: Network, vocabularies: Vocabularies) -> None:
        super().__init__(network, vocabularies)
        self.runner = PrefixNetwork(network, self.source_words, self.target_words)
        self._before_search = network.graph("before_search")
        name = network.header.scorer
        weights = [(f"{name}_{each}", value.weight) for each, value in VALUES.items()]
        mix = np.array([value.estimate for value in VALUES.values()], np.float32)
        self.features: list[_core.Feature] = [
            _core.WordEstimates(weights, mix),
            _core.NeuralOrder(name),
            _core.NeuralFertility(name),
        ]
        self.estimated = [name for name, _ in weights]
        self.untied = [f"{name}_{each}" for each in _UNTIED]

    def core_features(self) -> list[_core.Feature]:
        return self.features

    def prepare(self, sentences: Sequence[Prepared]) -> None:
        for sentence in sentences:
            if len(sentence.core.words):
                self._encode(sentence)

    def prefix_reader(self, sentence: Prepared) -> NetworkReader:
        known = len(self.vocabularies.target)
        copied = self.target_words.with_spellings(
            np.full(len(sentence.new_ids), -1), list(sentence.new_ids)
        )
        encoded = sentence.annotations[self.name]
        return NetworkReader(self.runner, encoded, known, numbered(copied))

    def _encode(self, sentence: Prepared) -> None:
        core = sentence.core
        words = numbered(self.source_words.with_spellings(core.words, sentence.source.tree.words))
        tree = {n: np.r_[0, getattr(core, n) + 1][None].astype(np.int64) for n in TREE_COLUMNS}
        memory = self.runner.encode(0, np.r_[MARKER, words][None], tree)
        inputs = {**memory, **tree, **self.runner.vocabulary(1, memory["columns"])}
        outputs = self._before_search(inputs | arrays_of(_core.word_pairs(core.heads)))
        del memory["contexts"]
        sentence.annotations[self.name] = Encoded(words, memory, outputs["translations"])
        ids = (memory["columns"][0] - FIRST_WORD).astype(np.int32)
        annotations = (
            _core.WordScores(ids, outputs["translations"], OTHER),
            _core.SwapOdds(outputs["swap_odds"]),
            _core.Fertilities(outputs["fertilities"]),
        )
        for feature, annotation in zip(self.features, annotations, strict=True):
            core.attach(feature, annotation)
