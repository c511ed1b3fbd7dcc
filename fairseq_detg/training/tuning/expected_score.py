"""A smooth objective, for tuning by itself or as MERT's start (Smith and Eisner 2006).

A metric is a step function of the weights, so line searches often stop on a small peak far from the
best region. The score of the expected statistics, under a softmax over each n-best list, has a
gradient that leads to that region.
"""

import numpy as np
from scipy.optimize import minimize

from fairseq_detg.errors import DetgError
from fairseq_detg.training.metrics.base import Floats
from fairseq_detg.training.tuning.pool import Pool

_FLATNESS = 5e-4  # a penalty on the variance of scores within a list keeps the softmax smooth
_NEARNESS = 3e-2  # the same penalty, on the change in those scores
_PSEUDOCOUNT = 0.1  # added to each expected statistic, so that none is zero on a tiny set
_SMALL_SCORE = 1e-3


class ExpectedLoss:
    """Minus the logarithm of the expected statistics' score, as a function of the weights."""

    def __init__(self, pool: Pool) -> None:
        self._metric = pool.metric
        self._values, self._statistics = pool.core.values().T, pool.core.statistics().T
        offsets = pool.core.offsets()
        self._starts, self._sizes = offsets[:-1], np.diff(offsets)

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        """Returns the loss and its gradient."""
        scores = self._values @ weights
        shares = np.exp(scores - self._over_list(np.maximum, scores))
        shares /= self._over_list(np.add, shares)

        score, slopes = self._metric.score_and_gradient(shares @ self._statistics + _PSEUDOCOUNT)
        if not np.isfinite([score, *slopes]).all():
            raise DetgError(f"the metric {self._metric.label} has no finite score and gradient")
        # This equals -log(score / 100) for all but tiny scores, and is also defined at and below 0.
        loss = np.arcsinh(100 / _SMALL_SCORE) - np.arcsinh(score / _SMALL_SCORE)
        by_candidate = self._statistics @ (slopes / -np.hypot(score, _SMALL_SCORE))
        by_candidate -= self._over_list(np.add, shares * by_candidate)
        return float(loss), (shares * by_candidate) @ self._values

    def _over_list(self, reduction: np.ufunc, items: Floats) -> Floats:
        """Gives each candidate the result for its whole list."""
        return reduction.reduceat(items, self._starts).repeat(self._sizes)


def smooth_optimum(pool: Pool, start: Floats, covariance: Floats, nearby: bool = False) -> Floats:
    """`covariance` is that of the features within an n-best list.

    With `nearby`, the penalty is on the distance from `start`. Short lists hold only near ties, so
    they show in which direction better weights lie, but not why the present ones are good.
    """
    expected_loss = ExpectedLoss(pool)
    # Features are correlated and differ in scale, so the search runs in whitened coordinates.
    root = np.linalg.cholesky(covariance)
    to_weights, first = np.linalg.inv(root), start @ root
    first *= 2 / (np.linalg.norm(first) or 1)
    center, strength = (first, _NEARNESS) if nearby else (0, _FLATNESS)

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, gradient = expected_loss(point @ to_weights)
        offset = point - center
        penalty = strength / 2 * float(offset @ offset)
        return loss + penalty, to_weights @ gradient + strength * offset

    result = minimize(objective, first, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    weights: Floats = result.x @ to_weights
    return weights
