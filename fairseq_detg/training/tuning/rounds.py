"""Tuning: translate, merge the n-best lists, optimise, and repeat."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from fairseq_detg import _core
from fairseq_detg.progress import tracked
from fairseq_detg.training.tuning.optimizers import OPTIMIZERS, Problem, Weights, normalized

logger = logging.getLogger(__name__)

Candidate = tuple[Sequence[int], Sequence[float]]  # words and feature values
Translate = Callable[[Weights, int], Iterable[Sequence[Candidate]]]

_MIN_GAIN = 0.03  # BLEU points that a round must promise, or tuning stops
_MIN_VARIANCE = 0.1  # keeps weights small where the lists hardly vary, and so cannot judge them


@dataclass
class TuningConfig:
    method: str = "mert"
    seed: int = 1
    rounds: int = 12
    nbest: int = 100
    restarts: int = 3  # MERT's, besides the best weights so far and the smooth optimum
    random_directions: int = 8  # besides one for each weight

    def __post_init__(self) -> None:
        if self.method not in OPTIMIZERS:
            raise ValueError(f"tuning.method must be one of: {', '.join(OPTIMIZERS)}")

    @property
    def is_random(self) -> bool:
        return self.method != "expected_bleu"


@dataclass(frozen=True)
class Round:
    weights: Weights
    bleu: float  # of what the decoder wrote with them


def tune(
    translate: Translate,
    references: Sequence[Sequence[Sequence[int]]],
    initial: Weights,
    config: TuningConfig,
    threads: int,
) -> list[Round]:
    """`references[sentence]` are that sentence's. `translate` gives n-best lists, best first."""
    pool = _core.Pool(references, len(initial))
    random = np.random.default_rng(config.seed)
    weights = normalized(initial)
    rounds: list[Round] = []
    scatter = np.zeros((len(initial), len(initial)))
    while True:
        is_last = len(rounds) == config.rounds
        best, new = [], 0
        lists = translate(weights, 1 if is_last else config.nbest)
        for sentence, candidates in enumerate(tracked(lists, "translating dev", len(references))):
            best.append(candidates[0][0])
            new += sum(pool.add(sentence, words, values) for words, values in candidates)
            if len(candidates) > 1:
                scatter += np.cov([values for _, values in candidates], rowvar=False)
        rounds.append(Round(weights, pool.bleu(best)))
        logger.info("round %d: dev BLEU %.2f, %d new", len(rounds) - 1, rounds[-1].bleu, new)
        if is_last or not new:
            return rounds
        leader = max(rounds, key=lambda tried: tried.bleu)
        covariance = scatter / (len(rounds) * len(references))
        covariance += _MIN_VARIANCE * np.eye(len(initial))
        settings = random, threads, config.restarts, config.random_directions
        problem = Problem(pool, leader.weights, covariance, *settings)
        # BLAS's threads would change the rounding, which later rounds blow up.
        with threadpool_limits(1, "blas"):
            weights = OPTIMIZERS[config.method](problem)
        if pool.bleu_with(weights) < leader.bleu + _MIN_GAIN:
            return rounds
