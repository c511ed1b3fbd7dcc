"""Ways to find better weights for the n-best lists so far."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from fairseq_detg import _core
from fairseq_detg.parallel import ordered_map
from fairseq_detg.training.metrics.base import Floats
from fairseq_detg.training.tuning.expected_score import smooth_optimum
from fairseq_detg.training.tuning.pool import Pool

Weights = list[float]

_MIRA_MAX_STEP, _MIRA_PASSES = 0.01, 30


@dataclass(frozen=True)
class Problem:
    pool: Pool
    start: Weights
    covariance: Floats  # of the features within an n-best list
    random: np.random.Generator
    threads: int
    restarts: int
    random_directions: int
    has_short_lists: bool = False


def normalized(weights: Weights) -> Weights:
    total = sum(map(abs, weights)) or 1
    return [weight / total for weight in weights]


def expected_score(problem: Problem) -> Weights:
    start = np.array(problem.start)
    found = smooth_optimum(problem.pool, start, problem.covariance, problem.has_short_lists)
    return normalized(found.tolist())


def towards_expected_score(problem: Problem) -> Weights:
    """Lists mislead about weights far from those that made them, so this goes half the way."""
    found = expected_score(problem)
    if problem.has_short_lists:  # that optimum is kept near already
        return found
    half, score = normalized(np.add(found, problem.start).tolist()), problem.pool.core.score_with
    return found if score(half) == score(problem.start) else half  # else tuning would stand still


def mert(problem: Problem) -> Weights:
    size, random = len(problem.start), problem.random
    directions = [*np.eye(size).tolist()]
    directions += map(normalized, random.normal(size=(problem.random_directions, size)).tolist())
    search, smooth = _core.LineSearch(problem.pool.core, directions), expected_score(problem)
    # The lists say little about weights far from those that made them, so restarts stay near.
    nearby = random.normal(smooth, 0.3 / size, (problem.restarts, size)).tolist()
    points = ordered_map(search.climb, [smooth, problem.start, *nearby], problem.threads)
    return normalized(max(points, key=lambda point: point.score).weights)


def mira(problem: Problem) -> Weights:
    seed = int(problem.random.integers(2**31))
    pool = problem.pool
    lengths = [fmean(map(len, references)) for references in pool.references]
    weights = _core.mira(pool.core, lengths, problem.start, _MIRA_MAX_STEP, _MIRA_PASSES, seed)
    return normalized(weights)


@dataclass(frozen=True)
class Optimizer:
    optimize: Callable[[Problem], Weights]
    is_random: bool  # whether another seed gives other weights


OPTIMIZERS = {
    "mert": Optimizer(mert, is_random=True),
    "mira": Optimizer(mira, is_random=True),
    "expected_bleu": Optimizer(towards_expected_score, is_random=False),  # for any metric
}
