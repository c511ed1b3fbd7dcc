"""Minimum error rate training: translate, merge the n-best lists, optimise, and repeat."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_detg import _core
from fairseq_detg.parallel import ordered_map
from fairseq_detg.progress import tracked
from fairseq_detg.storage import Array
from fairseq_detg.tuning.expected_bleu import smooth_optimum

logger = logging.getLogger(__name__)

Weights = list[float]
Candidate = tuple[Sequence[str], Sequence[float]]  # words and feature values
Translate = Callable[[Weights, int], Iterable[Sequence[Candidate]]]

_MIN_GAIN = 0.03  # BLEU points that a round must promise, or tuning stops
_MIN_VARIANCE = 0.1  # keeps weights small where the lists hardly vary, and so cannot judge them


@dataclass
class TuningConfig:
    rounds: int = 12
    nbest: int = 100
    restarts: int = 3  # starting points besides the best weights so far and the smooth optimum
    random_directions: int = 8  # besides one for each weight


@dataclass(frozen=True)
class Round:
    weights: Weights
    bleu: float  # of what the decoder wrote with them


def tune(
    translate: Translate,
    references: Sequence[Sequence[Sequence[str]]],
    initial: Weights,
    config: TuningConfig,
    seed: int,
    threads: int,
) -> list[Round]:
    """`references[sentence]` are that sentence's. `translate` gives n-best lists, best first."""
    ids: dict[str, int] = {}

    def encode(words: Sequence[str]) -> list[int]:
        return [ids.setdefault(word, len(ids)) for word in words]

    pool = _core.Pool([[encode(r) for r in several] for several in references], len(initial))
    random = np.random.default_rng(seed)
    weights = _normalized(initial)
    rounds: list[Round] = []
    scatter = np.zeros((len(initial), len(initial)))
    while True:
        is_last = len(rounds) == config.rounds
        best, new = [], 0
        lists = translate(weights, 1 if is_last else config.nbest)
        for sentence, candidates in enumerate(tracked(lists, "translating dev", len(references))):
            best.append(encode(candidates[0][0]))
            new += sum(pool.add(sentence, encode(words), values) for words, values in candidates)
            if len(candidates) > 1:
                scatter += np.cov([values for _, values in candidates], rowvar=False)
        rounds.append(Round(weights, pool.bleu(best)))
        logger.info("round %d: dev BLEU %.2f, %d new", len(rounds) - 1, rounds[-1].bleu, new)
        if is_last or not new:
            return rounds
        leader = max(rounds, key=lambda tried: tried.bleu)
        covariance = scatter / (len(rounds) * len(references)) + _MIN_VARIANCE * np.eye(
            len(initial)
        )
        point = _optimize(pool, leader.weights, covariance, config, random, threads)
        if point.bleu < leader.bleu + _MIN_GAIN:
            return rounds
        weights = _normalized(point.weights)


def _optimize(
    pool: _core.Pool,
    start: Weights,
    covariance: Array,
    config: TuningConfig,
    random: np.random.Generator,
    threads: int,
) -> _core.Point:
    size = len(start)
    directions = [*np.eye(size).tolist()]
    directions += map(_normalized, random.normal(size=(config.random_directions, size)).tolist())
    search = _core.LineSearch(pool, directions)
    smooth = _normalized(smooth_optimum(pool.arrays(), np.array(start), covariance).tolist())
    # The lists say little about weights far from those that made them, so restarts stay near.
    starts = [smooth, start, *random.normal(smooth, 0.3 / size, (config.restarts, size)).tolist()]
    return max(ordered_map(search.climb, starts, threads), key=lambda point: point.bleu)


def _normalized(weights: Weights) -> Weights:
    total = sum(map(abs, weights)) or 1
    return [weight / total for weight in weights]
