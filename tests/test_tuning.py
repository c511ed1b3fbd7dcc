from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from threadpoolctl import threadpool_info, threadpool_limits

from fairseq_detg import _core
from fairseq_detg.errors import DetgError
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.training.metrics import METRICS, Metric, register_metric
from fairseq_detg.training.tuning import optimizers
from fairseq_detg.training.tuning.expected_score import ExpectedLoss
from fairseq_detg.training.tuning.optimizers import OPTIMIZERS, Optimizer
from fairseq_detg.training.tuning.pool import Pool
from fairseq_detg.training.tuning.rounds import TuningConfig, tune


class Overlap(Metric):
    """The mean of a sentence-level score. It has fractional statistics and no gradient."""

    def statistics(self, translations, references):
        wanted = set(references[0])
        return [[len(wanted & {*words}) / len(wanted | {*words}), 1] for words in translations]

    def score(self, totals):
        return 100 * totals[:, 0] / totals[:, 1]


@pytest.fixture(params=["bleu", "chrf", "overlap"])
def metric(request, monkeypatch):
    monkeypatch.setattr(METRICS, "_classes", {})
    register_metric("overlap")(Overlap)
    return request.param


def problem(seed, metric="bleu", sentences=6, candidates=8, size=3):
    """Small whole feature values, so that there are parallel and coinciding lines."""
    random = np.random.default_rng(seed)

    def words():
        return random.choice(["a", "b", "ab", "cd"], random.integers(4, 9)).tolist()

    references = [[words(), words()] for _ in range(sentences)]
    lists = [
        [(words(), random.integers(-3, 4, size).tolist()) for _ in range(candidates)]
        for _ in range(sentences)
    ]
    pool = Pool(METRICS[metric](), references, size)
    for sentence, found in enumerate(lists):
        translations, values = zip(*found, strict=True)
        pool.add(sentence, translations, np.array(values, float))
    return random, references, lists, pool


def winners(lists, weights):
    return [max(found, key=lambda c: np.dot(c[1], weights))[0] for found in lists]


@pytest.mark.parametrize("seed", range(12))
def test_line_search_finds_the_best_of_all_intervals(seed, metric):
    random, _, lists, pool = problem(seed, metric)
    start, direction = random.normal(size=3), np.eye(3)[0] if seed % 2 else random.normal(size=3)
    crossings = sorted(
        -gap @ start / (gap @ direction)
        for found in lists
        for a, b in combinations(found, 2)
        if (gap := np.subtract(a[1], b[1])) @ direction
    )
    bounds = [crossings[0] - 1, *crossings, crossings[-1] + 1]
    steps = [(low + high) / 2 for low, high in pairwise(bounds) if high - low > 1e-6]
    best = max(pool.score(winners(lists, start + step * direction)) for step in steps)

    point = _core.LineSearch(pool.core, [direction.tolist()]).along(start.tolist(), 0)
    assert point.score == pytest.approx(best)
    assert pool.score(winners(lists, point.weights)) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(3))
def test_the_expected_loss_has_the_right_gradient_and_sharpens_to_the_score(seed, metric):
    random, _, lists, pool = problem(seed, metric, sentences=200)
    loss, weights = ExpectedLoss(pool), random.normal(size=3)
    numeric = approx_fprime(weights, lambda point: loss(point)[0], 1e-6)
    assert loss(weights)[1] == pytest.approx(numeric, abs=1e-5)
    sharp = 100 * np.exp(-loss(1e4 * weights)[0])
    assert sharp == pytest.approx(pool.score(winners(lists, weights)), rel=0.05)


def test_merging_drops_only_repeats():
    pool = Pool(METRICS["bleu"](), [[["a", "b"]]], 1)
    candidates = [("a", 1.0), ("a", 1.0), ("a", 2.0), ("b", 1.0)]
    assert [pool.add(0, [[word]], np.array([[value]])) for word, value in candidates] == [
        1,
        0,
        1,
        1,
    ]
    assert pool.core.values().tolist() == [[1, 2, 1]]


def hidden_weights_problem():
    random = np.random.default_rng(1)
    lists = [
        [([chr(ord("A") + k)] * 6, random.normal(size=4).tolist()) for k in range(40)]
        for _ in range(30)
    ]
    references = [[words] for words in winners(lists, [1, -2, 0.5, 0])]

    def translate(weights, nbest):
        return [sorted(found, key=lambda c: -np.dot(c[1], weights))[:nbest] for found in lists]

    return translate, references


@pytest.mark.parametrize("method", OPTIMIZERS)
def test_tuning_recovers_hidden_weights_and_is_repeatable(method, metric):
    translate, references = hidden_weights_problem()

    def rounds(seed, threads):
        config = TuningConfig(method, seed, nbest=10, metric=metric)
        return tune(translate, references, [1, 1, 1, 1], config, threads)

    first = rounds(1, 1)
    assert first[0].score < 20
    assert max(tried.score for tried in first) > 80
    assert first == rounds(1, 2)


def test_short_lists_are_followed_by_small_steps_and_a_rival_gets_the_second_round(monkeypatch):
    translate, references = hidden_weights_problem()

    config, start = TuningConfig("expected_bleu", rounds=2, nbest=10), [1, -1, 1, 1]
    optima, optimize = [], optimizers.expected_score
    monkeypatch.setattr(
        optimizers, "expected_score", lambda p: optima.append(optimize(p)) or optima[-1]
    )
    free, near = (tune(translate, references, start, config, 1, short) for short in (False, True))
    assert free[1].weights == optimizers.normalized(np.add(optima[0], free[0].weights))
    steps = [np.abs(np.subtract(w, free[0].weights)).sum() for w in (optima[0], near[1].weights)]
    assert 0 < steps[1] < steps[0] and near[1].score > near[0].score
    _, second, _ = tune(translate, references, start, config, 1, rival=[2, -4, 1, 0])
    assert second.score == pytest.approx(100)


def test_optimizers_get_one_blas_thread_however_many_there_are(monkeypatch):
    _, references, lists, _ = problem(1)
    seen = set()

    def optimizer(given):
        seen.update(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")
        return given.start

    monkeypatch.setitem(OPTIMIZERS, "mert", Optimizer(optimizer, is_random=False))
    with threadpool_limits(2, "blas"):
        tune(lambda *_: lists, references, [1, 1, 1], TuningConfig(rounds=1), 1)
    assert seen == {1}


@pytest.mark.parametrize("method", OPTIMIZERS)
@pytest.mark.parametrize(("name", "winner"), [("bleu", 0), ("chrf", 1)])
def test_each_metric_gets_the_translation_that_it_prefers(method, name, winner):
    reference = "in the old houses of stone lived musicians"
    texts = ["in the old houses of x y z", "in the olde house of stones live musician", "x " * 8]
    found = [(text.split(), row) for text, row in zip(texts, np.eye(3).tolist(), strict=True)]

    def translate(weights, _):
        return [sorted(found, key=lambda c: -np.dot(c[1], weights))] * 20

    config = TuningConfig(method, metric=name)
    rounds = tune(translate, [[reference.split()]] * 20, [0, 0, 1], config, 1)
    assert np.argmax(rounds[-1].weights) == winner


def test_the_settings_refuse_an_unknown_metric():
    settings = ["data=.", "work_dir=w", "system=debt"]
    assert load_config([*settings, "tuning.metric=chrf"]).tuning.metric == "chrf"
    with pytest.raises(DetgError, match="no metric named 'ter', only bleu, chrf"):
        load_config([*settings, "tuning.metric=ter"])
