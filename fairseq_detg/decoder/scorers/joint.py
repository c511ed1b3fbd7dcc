"""The joint models in the decoder. A graph encodes the source, and search looks up the words."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.base import Scorer
from fairseq_detg.decoder.scorers.joint_inputs import SourceEncoder
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.scorers.source_tree import SourceTree
from fairseq_detg.storage import Array, arrays_of
from fairseq_detg.text.vocabulary import Vocabularies

_TAGS_AT_ONCE = 1 << 15  # affiliations times words: bounds memory, however long a sentence is
_FULL_BEAM_WORDS = 60


@dataclass(frozen=True)
class JointSettings:
    activation: Literal["sigmoid", "tanh"]
    is_gated: bool
    uses_affiliations: bool
    uses_previous: bool
    local_pooling: bool = False  # these two are for an encoder that runs inside search
    global_pooling: int = 0


class JointScorer(Scorer):
    """Serves any `JointModel` whose `source_term` does not depend on the target words."""

    word_cost = 0.1

    def __init__(self, network: Network, vocabularies: Vocabularies) -> None:
        super().__init__(network, vocabularies)
        self.settings = network.settings(JointSettings)
        self.inputs = SourceEncoder(self.source_words, network.header.uses_tags)
        self.graph = network.graph("source")
        self.core = self.core_network(_core.kernel_names()[0])
        self.features: list[_core.Feature] = [_core.JointLm(network.header.scorer, self.core)]

    def core_features(self) -> list[_core.Feature]:
        return self.features

    def core_network(self, kernels: str) -> _core.JointNetwork:
        """`kernels` names an instruction set, from `_core.kernel_names`."""
        tables, settings = self.network.tables, self.settings
        numbers = self.target_words.encode(np.arange(len(self.vocabularies.target)))
        return _core.JointNetwork(
            history_embeddings=tables["history_embeddings"],
            history=tables["history"],
            top=tables.get("top"),
            output=tables["output"],
            output_bias=tables["output_bias"],
            numbers=numbers.astype(np.int32),
            activation=_core.Activation.__members__[settings.activation],
            is_gated=settings.is_gated,
            uses_affiliations=settings.uses_affiliations,
            uses_previous=settings.uses_previous,
            encoder=self.encoder_weights(),
            kernels=kernels,
        )

    def encoder_weights(self) -> _core.EncoderWeights | None:
        """The weights of the encoder, if it runs inside search."""
        return None

    def annotations(self, tree: SourceTree, candidates: _core.Candidates) -> list[_core.Annotation]:
        return [self.source(tree, candidates.affiliations)]

    def source(self, tree: SourceTree, affiliations: Array) -> _core.JointSource:
        """What search needs in order to score words that have these affiliations."""
        if not self.settings.uses_affiliations:
            affiliations = np.zeros(1, np.int32)
        count = 1 + len(affiliations) * len(tree.words) // _TAGS_AT_ONCE
        terms = [
            self.graph(self.inputs.for_search(tree, chunk))["source_terms"]
            for chunk in np.array_split(affiliations, count)
        ]
        return _core.SourceTerms(affiliations, np.concatenate(terms), None)


class NnjmScorer(JointScorer):
    architecture = "fairseq_detg.models.joint_lm:Nnjm"


class GenericCnnScorer(JointScorer):
    architecture = "fairseq_detg.models.cnn:GenericCnn"


class TagCnnScorer(JointScorer):
    architecture = "fairseq_detg.models.cnn:TagCnn"


class TagCnnDepScorer(JointScorer):
    architecture = "fairseq_detg.models.cnn:TagCnnDep"


class InCnnScorer(JointScorer):
    """The target history guides its encoder, so all but the first layer runs inside search."""

    architecture = "fairseq_detg.models.cnn:InCnn"

    def beam_fraction(self, words: int) -> float:
        # Each look-up reads the whole sentence.
        return (_FULL_BEAM_WORDS / max(words, _FULL_BEAM_WORDS)) ** 2

    def encoder_weights(self) -> _core.EncoderWeights:
        names = ("signal", "first", "second", "global_gate", "last")
        return _core.EncoderWeights(
            **{name: self.network.tables[name] for name in names},
            deep_signal=self.network.tables.get("deep_signal"),
            local_pooling=self.settings.local_pooling,
            global_pooling=self.settings.global_pooling,
        )

    def source(self, tree: SourceTree, affiliations: Array) -> _core.JointSource:
        return _core.SourceWindows(**self.graph(self.inputs.for_search(tree, affiliations[:0])))


class BilstmScorer(JointScorer):
    """Also predicts word order and fertility."""

    architecture = "fairseq_detg.models.bilstm:Bilstm"
    config_group = "bilstm"

    def __init__(self, network: Network, vocabularies: Vocabularies) -> None:
        super().__init__(network, vocabularies)
        self.features += [_core.NeuralOrder("bilstm"), _core.NeuralFertility("bilstm")]

    def annotations(self, tree: SourceTree, candidates: _core.Candidates) -> list[_core.Annotation]:
        return [*self._encode(tree, candidates.affiliations)]

    def source(self, tree: SourceTree, affiliations: Array) -> _core.JointSource:
        return self._encode(tree, affiliations)[0]

    def _encode(
        self, tree: SourceTree, affiliations: Array
    ) -> tuple[_core.SourceTerms, _core.SwapOdds, _core.Fertilities]:
        """All affiliations go in one call, so that the LSTM reads the sentence only once."""
        pairs = arrays_of(_core.word_pairs(tree.heads))
        outputs = self.graph({**self.inputs.for_search(tree, affiliations), **pairs})
        return (
            _core.SourceTerms(affiliations, outputs["source_terms"], outputs["previous_terms"]),
            _core.SwapOdds(outputs["swap_odds"]),
            _core.Fertilities(outputs["fertilities"]),
        )
