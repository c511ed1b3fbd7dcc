"""Scorers: the features whose model is a network that fairseq trains."""

from fairseq_detg.decoder.scorers.base import SCORERS, Scorer, register_scorer

__all__ = ["SCORERS", "Scorer", "register_scorer"]
