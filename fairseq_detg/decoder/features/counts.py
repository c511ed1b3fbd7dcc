"""The features that need nothing but the rule table. The core computes them."""

from collections.abc import Callable

from fairseq_detg import _core
from fairseq_detg.decoder.features.base import Feature


class _TableFeature(Feature):
    core_class: Callable[[], _core.Feature]

    def core_features(self) -> list[_core.Feature]:
        return [self.core_class()]


class EdgeProbabilities(_TableFeature):
    core_class = _core.EdgeProbabilities
    grammar = "edges"


class PhraseProbabilities(_TableFeature):
    core_class = _core.PhraseProbabilities


class FragmentProbabilities(_TableFeature):
    core_class = _core.FragmentProbabilities
    grammar = "dep2str"


class ShellProbabilities(_TableFeature):
    core_class = _core.ShellProbabilities
    grammar = "dep2str"


class PieceCounts(_TableFeature):
    core_class = _core.PieceCounts
    grammar = "dep2str"


class EdgeCounts(_TableFeature):
    core_class = _core.EdgeCounts
    counts_words = True


class FragmentCounts(_TableFeature):
    core_class = _core.FragmentCounts
    counts_words = True


class SpanCounts(_TableFeature):
    core_class = _core.SpanCounts
    counts_words = True


class Rarity(_TableFeature):
    core_class = _core.Rarity
