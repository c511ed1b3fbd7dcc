"""Ways to find better weights for the n-best lists so far."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairseq_detg import _core
from fairseq_detg.parallel import ordered_map
from fairseq_detg.storage import Array
from fairseq_detg.training.tuning.expected_bleu import smooth_optimum

Weights = list[float]

_MIRA_MAX_STEP, _MIRA_PASSES = 0.01, 30


@dataclass(frozen=True)
class Problem:
    pool: _core.Pool
    start: Weights
    covariance: Array  # of the features within an n-best list
    random: np.random.Generator
    threads: int
    restarts: int
    random_directions: int


def normalized(weights: Weights) -> Weights:
    total = sum(map(abs, weights)) or 1
    return [weight / total for weight in weights]


def expected_bleu(problem: Problem) -> Weights:
    arrays, start = problem.pool.arrays(), np.array(problem.start)
    return normalized(smooth_optimum(arrays, start, problem.covariance).tolist())


def mert(problem: Problem) -> Weights:
    size, random = len(problem.start), problem.random
    directions = [*np.eye(size).tolist()]
    directions += map(normalized, random.normal(size=(problem.random_directions, size)).tolist())
    search, smooth = _core.LineSearch(problem.pool, directions), expected_bleu(problem)
    # The lists say little about weights far from those that made them, so restarts stay near.
    nearby = random.normal(smooth, 0.3 / size, (problem.restarts, size)).tolist()
    points = ordered_map(search.climb, [smooth, problem.start, *nearby], problem.threads)
    return normalized(max(points, key=lambda point: point.bleu).weights)


def mira(problem: Problem) -> Weights:
    seed = int(problem.random.integers(2**31))
    point = _core.mira(problem.pool, problem.start, _MIRA_MAX_STEP, _MIRA_PASSES, seed)
    return normalized(point.weights)


OPTIMIZERS: dict[str, Callable[[Problem], Weights]] = {
    "mert": mert,
    "mira": mira,
    "expected_bleu": expected_bleu,
}
