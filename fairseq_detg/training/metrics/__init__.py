"""Metrics: what tuning maximises."""

from fairseq_detg.training.metrics.base import METRICS, Metric, Words, register_metric

__all__ = ["METRICS", "Metric", "Words", "register_metric"]
