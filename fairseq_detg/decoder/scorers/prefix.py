"""The prefix scorer in the decoder: what it gives the first pass, and how it starts the second."""

from collections.abc import Sequence

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.base import Scorer
from fairseq_detg.decoder.scorers.lexicon import FIRST_WORD, OTHER
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.scorers.prefix_inputs import TREE_COLUMNS
from fairseq_detg.decoder.scorers.prefix_network import PrefixNetwork, numbered
from fairseq_detg.decoder.scorers.prefix_reader import VALUES, Encoded, NetworkReader
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.storage import arrays_of
from fairseq_detg.text.vocabulary import Vocabularies


class PrefixScorer(Scorer):
    architecture = "fairseq_detg.models.prefix:Prefix"
    config_group = "prefix"
    needs_candidates = False
    word_cost = 0.07
    stored_in_half = True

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
        self.estimated = {f"{name}_{each}": value.ngram_share for each, value in VALUES.items()}

    def core_features(self) -> list[_core.Feature]:
        return self.features

    def prepare(self, sentences: Sequence[Prepared]) -> None:
        for sentence in sentences:
            if len(sentence.core.words):
                self._encode(sentence)

    def prefix_reader(self, sentence: Prepared) -> NetworkReader:
        return NetworkReader(sentence.annotations[self.name], len(self.vocabularies.target))

    def _encode(self, sentence: Prepared) -> None:
        core, known = sentence.core, len(self.vocabularies.words)
        (unknown,) = np.nonzero(core.words < 0)
        ids = np.array(core.words, np.int64)
        ids[unknown] = known + np.arange(len(unknown))
        spellings = [sentence.source.tree.words[position] for position in unknown]
        network = self.runner.with_words(spellings, [*sentence.new_ids])
        words = numbered(ids, known)
        tree = {n: np.r_[0, getattr(core, n) + 1][None].astype(np.int64) for n in TREE_COLUMNS}
        memory = network.encode(words, tree)
        inputs = {**memory, **tree, "vocabulary": network.embed(1, memory["columns"])}
        outputs = self._before_search(inputs | arrays_of(_core.word_pairs(core.heads)))
        del memory["contexts"]
        sentence.annotations[self.name] = Encoded(network, words, memory, outputs["translations"])
        ids = (memory["columns"][0] - FIRST_WORD).astype(np.int32)
        annotations = (
            _core.WordScores(ids, outputs["translations"], OTHER),
            _core.SwapOdds(outputs["swap_odds"]),
            _core.Fertilities(outputs["fertilities"]),
        )
        for feature, annotation in zip(self.features, annotations, strict=True):
            core.attach(feature, annotation)
