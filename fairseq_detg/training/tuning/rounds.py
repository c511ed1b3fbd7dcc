"""Tuning: translate, merge the n-best lists, optimise, and repeat."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from threadpoolctl import threadpool_limits

from fairseq_detg.limits import MAX_NBEST, MAX_SEED
from fairseq_detg.progress import tracked
from fairseq_detg.training.metrics import METRICS, Words
from fairseq_detg.training.tuning.optimizers import OPTIMIZERS, Problem, Weights, normalized
from fairseq_detg.training.tuning.pool import Pool

logger = logging.getLogger(__name__)

Candidate = tuple[Words, Sequence[float]]  # words and feature values
Translate = Callable[[Weights, int], Iterable[Sequence[Candidate]]]

# Tuning stops once this small a share of a round's candidates is new, unless the next weights
# gain this many points on the lists so far.
_FEW_NEW, _MIN_GAIN = 0.2, 0.03
_MIN_VARIANCE = 0.1  # keeps a feature's weight small if its value hardly varies within a list


@dataclass
class TuningConfig:
    method: str = "mert"
    seed: Annotated[int, Meta(ge=0, le=MAX_SEED)] = 1
    rounds: Annotated[int, Meta(ge=0, le=1000)] = 12
    nbest: Annotated[int, Meta(ge=1, le=MAX_NBEST)] = 100
    # MERT also starts from the best weights so far and from the smooth optimum.
    restarts: Annotated[int, Meta(ge=0, le=10_000)] = 3
    # MERT also searches along the axis of each weight.
    random_directions: Annotated[int, Meta(ge=0, le=1000)] = 8
    metric: str = "bleu"

    def __post_init__(self) -> None:
        if self.method not in OPTIMIZERS:
            raise ValueError(f"tuning.method must be one of: {', '.join(OPTIMIZERS)}")
        METRICS[self.metric]  # refuses an unknown name

    @property
    def is_random(self) -> bool:
        return OPTIMIZERS[self.method].is_random


@dataclass(frozen=True)
class Round:
    weights: Weights
    score: float  # the metric's score of the dev set, translated with these weights


def tune(
    translate: Translate,
    references: Sequence[Sequence[Words]],
    initial: Weights,
    config: TuningConfig,
    threads: int,
    has_short_lists: bool = False,
    rival: Weights | None = None,
) -> list[Round]:
    """`references` has a list for each sentence. `translate` gives n-best lists, best first.

    The `rival` weights get the second round, so that the result is no worse than they are. No
    later round starts from them.
    """
    pool = Pool(METRICS[config.metric](), references, len(initial))
    random = np.random.default_rng(config.seed)
    weights = normalized(initial)
    rounds: list[Round] = []
    scatter = np.zeros((len(initial), len(initial)))
    while True:
        is_last = len(rounds) == config.rounds
        best, new, listed = [], 0, 0
        lists = translate(weights, 1 if is_last else config.nbest)
        for sentence, candidates in enumerate(tracked(lists, "translating dev", len(references))):
            translations = [words for words, _ in candidates]
            values = np.array([values for _, values in candidates], float)
            best.append(translations[0])
            new += pool.add(sentence, translations, values)
            listed += len(candidates)
            if len(candidates) > 1:
                centered = values - values.mean(0)
                scatter += centered.T @ centered / (len(values) - 1)
        score = pool.score(best)
        logger.info("round %d: dev %s %.2f, %d new", len(rounds), pool.metric.label, score, new)
        rounds.append(Round(weights, score))
        if is_last:
            return rounds
        if rival and len(rounds) == 1:
            weights = normalized(rival)
            continue
        own = [rounds[0], *rounds[2:]] if rival else rounds
        leader = max(own, key=lambda tried: tried.score)
        covariance = scatter / (len(rounds) * len(references))
        covariance += _MIN_VARIANCE * np.eye(len(initial))
        settings = random, threads, config.restarts, config.random_directions, has_short_lists
        problem = Problem(pool, leader.weights, covariance, *settings)
        # The number of BLAS threads changes the rounding, and later rounds would amplify that.
        with threadpool_limits(1, "blas"):
            weights = OPTIMIZERS[config.method].optimize(problem)
        is_settled = new < _FEW_NEW * listed
        if is_settled and pool.core.score_with(weights) < leader.score + _MIN_GAIN:
            return rounds
