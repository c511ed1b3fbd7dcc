"""Features: what gives a translation the values that the tuned weights combine."""

from fairseq_detg.decoder.features.base import FEATURES, Feature, register_feature

__all__ = ["FEATURES", "Feature", "register_feature"]
