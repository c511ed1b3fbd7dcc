from itertools import combinations, pairwise

import numpy as np
import pytest
from sacrebleu import BLEU
from scipy.optimize import approx_fprime
from threadpoolctl import threadpool_info, threadpool_limits

from fairseq_detg import _core
from fairseq_detg.training.tuning.expected_bleu import negative_log_bleu
from fairseq_detg.training.tuning.optimizers import OPTIMIZERS
from fairseq_detg.training.tuning.rounds import TuningConfig, tune


def problem(seed, sentences=6, candidates=8, size=3):
    """Small whole feature values, so that there are parallel and coinciding lines."""
    random = np.random.default_rng(seed)

    def words():
        return random.integers(0, 4, random.integers(4, 9)).tolist()

    references = [[words(), words()] for _ in range(sentences)]
    lists = [
        [(words(), random.integers(-3, 4, size).tolist()) for _ in range(candidates)]
        for _ in range(sentences)
    ]
    pool = _core.Pool(references, size)
    for sentence, found in enumerate(lists):
        for candidate in found:
            pool.add(sentence, *candidate)
    return random, references, lists, pool


def winners(lists, weights):
    return [max(found, key=lambda c: np.dot(c[1], weights))[0] for found in lists]


@pytest.mark.parametrize("seed", range(10))
def test_bleu_with_several_references_equals_sacrebleus(seed):
    _, references, lists, pool = problem(seed, sentences=1 + seed)
    chosen = [found[0][0] for found in lists]

    def lines(sentences):
        return [" ".join(map(str, words)) for words in sentences]

    streams = [lines(stream) for stream in zip(*references, strict=True)]
    assert pool.bleu(chosen) == pytest.approx(BLEU().corpus_score(lines(chosen), streams).score)


@pytest.mark.parametrize("seed", range(20))
def test_line_search_finds_the_best_of_all_intervals(seed):
    random, _, lists, pool = problem(seed)
    start, direction = random.normal(size=3), np.eye(3)[0] if seed % 2 else random.normal(size=3)
    crossings = sorted(
        -gap @ start / (gap @ direction)
        for found in lists
        for a, b in combinations(found, 2)
        if (gap := np.subtract(a[1], b[1])) @ direction
    )
    bounds = [crossings[0] - 1, *crossings, crossings[-1] + 1]
    steps = [(low + high) / 2 for low, high in pairwise(bounds) if high - low > 1e-6]
    best = max(pool.bleu(winners(lists, start + step * direction)) for step in steps)

    point = _core.LineSearch(pool, [direction.tolist()]).along(start.tolist(), 0)
    assert point.bleu == pytest.approx(best)
    assert pool.bleu(winners(lists, point.weights)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(5))
def test_expected_bleu_has_the_right_gradient_and_sharpens_to_bleu(seed):
    random, _, lists, pool = problem(seed, sentences=200)
    flat, weights = pool.arrays(), random.normal(size=3)
    rows = {**flat, "values": flat["values"].reshape(-1, 3), "stats": flat["stats"].reshape(-1, 9)}
    numeric = approx_fprime(weights, lambda point: negative_log_bleu(point, rows)[0], 1e-6)
    assert negative_log_bleu(weights, rows)[1] == pytest.approx(numeric, abs=1e-5)
    sharp = 100 * np.exp(-negative_log_bleu(1e4 * weights, rows)[0])
    assert sharp == pytest.approx(pool.bleu(winners(lists, weights)), rel=0.05)


def test_merging_drops_only_repeats():
    pool = _core.Pool([[[1, 2]]], 1)
    added = [
        pool.add(0, words, [value]) for words, value in [([1], 1), ([1], 1), ([1], 2), ([2], 1)]
    ]
    assert added == [True, False, True, True]


@pytest.mark.parametrize("method", OPTIMIZERS)
def test_tuning_recovers_hidden_weights_and_is_repeatable(method):
    random = np.random.default_rng(1)
    lists = [[([k] * 4, random.normal(size=4).tolist()) for k in range(40)] for _ in range(30)]
    references = [[words] for words in winners(lists, [1, -2, 0.5, 0])]

    def translate(weights, nbest):
        return [sorted(found, key=lambda c: -np.dot(c[1], weights))[:nbest] for found in lists]

    def rounds(seed, threads):
        return tune(
            translate, references, [1, 1, 1, 1], TuningConfig(method, seed, nbest=10), threads
        )

    first = rounds(1, 1)
    assert first[0].bleu < 20
    assert max(tried.bleu for tried in first) > 80
    assert first == rounds(1, 2)


def test_optimizers_get_one_blas_thread_however_many_there_are(monkeypatch):
    _, references, lists, _ = problem(1)
    seen = set()

    def optimizer(given):
        seen.update(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")
        return given.start

    monkeypatch.setitem(OPTIMIZERS, "mert", optimizer)
    with threadpool_limits(2, "blas"):
        tune(lambda *_: lists, references, [1, 1, 1], TuningConfig(rounds=1), 1)
    assert seen == {1}
