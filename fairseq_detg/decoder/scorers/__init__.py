"""Scorers: the features whose model is a network that fairseq trains."""

from fairseq_detg.decoder.scorers.base import SCORERS, Scorer, register_scorer
from fairseq_detg.decoder.scorers.joint import JointScorer

__all__ = ["SCORERS", "JointScorer", "Scorer", "register_scorer"]
