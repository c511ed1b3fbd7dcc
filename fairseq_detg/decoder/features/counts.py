"""The features that need nothing but the rule table. The core computes them."""

from fairseq_detg import _core
from fairseq_detg.decoder.features.base import Feature


class _TableFeature(Feature):
    def core_features(self) -> list[_core.Feature]:
        return [_core.Feature(self.name, {})]


class EdgeProbabilities(_TableFeature):
    grammar = "edges"


class PhraseProbabilities(_TableFeature):
    pass


class FragmentProbabilities(_TableFeature):
    grammar = "dep2str"


class EdgeCounts(_TableFeature):
    counts_words = True


class FragmentCounts(_TableFeature):
    counts_words = True


class SpanCounts(_TableFeature):
    counts_words = True


class Rarity(_TableFeature):
    pass
