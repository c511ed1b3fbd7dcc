"""A smooth objective, for tuning by itself or as MERT's start (Smith and Eisner 2006).

BLEU is jagged, so line searches often stop on a small peak far from the best region. The BLEU of
the expected statistics, under a softmax over each list, has a gradient that leads to that region.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fairseq_detg.storage import Array, Arrays

_ORDER = 4
_FLATNESS = 5e-4  # a penalty on the variance of scores within a list keeps the softmax smooth
_KINK = 0.002  # of the length ratio: how widely the brevity penalty's corner is rounded


def negative_log_bleu(weights: Array, pool: Arrays) -> tuple[float, Array]:
    """With its gradient. `pool` is what `Pool.arrays` gives, as rows."""
    starts, sizes = pool["offsets"][:-1], np.diff(pool["offsets"])
    scores = pool["values"] @ weights
    shares = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
    shares /= np.add.reduceat(shares, starts).repeat(sizes)

    expected = shares @ pool["stats"] + 0.1  # so that tiny sets have no log of zero
    matches, totals, reference = expected[:_ORDER], expected[_ORDER:-1], expected[-1]
    shortfall = (reference / totals[0] - 1) / _KINK
    loss = np.log(totals / matches).mean() + _KINK * np.logaddexp(0, shortfall)
    by_stat = np.concatenate([-1 / _ORDER / matches, 1 / _ORDER / totals, [0]])
    by_stat[[_ORDER, -1]] += expit(shortfall) / totals[0] * np.array([-reference / totals[0], 1])

    by_candidate = pool["stats"] @ by_stat
    by_candidate -= np.add.reduceat(shares * by_candidate, starts).repeat(sizes)
    return float(loss), (shares * by_candidate) @ pool["values"]


def smooth_optimum(flat: Arrays, start: Array, covariance: Array) -> Array:
    """`covariance` is that of the features within an n-best list."""
    offsets = flat["offsets"]
    rows = {name: flat[name].reshape(offsets[-1], -1).astype(float) for name in ("values", "stats")}
    pool = {**rows, "offsets": offsets}
    # Features are correlated and differ in scale. In these coordinates they are neither.
    root = np.linalg.cholesky(covariance)
    to_weights = np.linalg.inv(root)

    def objective(point: Array) -> tuple[float, Array]:
        loss, gradient = negative_log_bleu(point @ to_weights, pool)
        penalty = _FLATNESS / 2 * float(point @ point)
        return loss + penalty, to_weights @ gradient + _FLATNESS * point

    point = start @ root
    point *= 2 / (np.linalg.norm(point) or 1)
    result = minimize(objective, point, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    weights: Array = result.x @ to_weights
    return weights
