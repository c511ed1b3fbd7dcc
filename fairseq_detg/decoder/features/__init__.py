"""Features: what gives a translation the values that the tuned weights combine."""

from fairseq_detg.decoder.features.base import FEATURES, Feature, register_feature
from fairseq_detg.decoder.features.batches import HypothesisBatch, RuleBatch
from fairseq_detg.decoder.features.python import HypothesisFeature, RuleFeature

__all__ = [
    "FEATURES",
    "Feature",
    "HypothesisBatch",
    "HypothesisFeature",
    "RuleBatch",
    "RuleFeature",
    "register_feature",
]
