# ruff: noqa: RUF012
import gc
import math
import random
import weakref
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from support import OPEN_SEARCH, build_system, random_pair, random_tree

from fairseq_detg.decoder.features import FEATURES, HypothesisFeature, RuleFeature
from fairseq_detg.decoder.grammars import GRAMMARS
from fairseq_detg.decoder.language_model import LanguageModel
from fairseq_detg.decoder.scorers import SCORERS, Scorer
from fairseq_detg.decoder.scorers.network import Header, Network
from fairseq_detg.decoder.scorers.shortlist import StoredShortlist
from fairseq_detg.decoder.system import SearchConfig, System
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.errors import DetgError
from fairseq_detg.explain.explanation import explain
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabularies
from fairseq_detg.training.corpus.sets import HeldOutSet
from fairseq_detg.training.tuning.rounds import TuningConfig
from fairseq_detg.training.tuning.system import tune_system
from fairseq_detg.translator import Translator

TIGHT = SearchConfig(beam=4, pop_limit=30)


class Lengths(RuleFeature):
    initial_weights = {"own_words": 0.1, "long_rules": -0.3}

    def score(self, rules):
        return np.stack([rules.word_counts, rules.word_counts > 1], axis=1)


def noise(*parts):
    """Depends on every word, so that no two hypotheses may be recombined."""
    return random.Random(repr(parts)).random()


class Noise(HypothesisFeature):
    initial_weights = {"noise": 0.7, "ended_noise": 0.4}

    def score(self, hypotheses):
        return [(noise(words), 0) for words in hypotheses.words]

    def finish(self, translations):
        return translations.totals + [(0, noise(words, ".")) for words in translations.words]


class Incremental(HypothesisFeature):
    """Rebuilds each hypothesis's words from its tails' states, and sums over its new words."""

    initial_weights = {"letters": 0.05}

    def score(self, hypotheses):
        added = []
        for index, own in enumerate(hypotheses.rules.words):
            words = list(own)
            for tail in hypotheses.tails[index]:
                words[tail.start : tail.start] = tail.state
            assert words == hypotheses.words[index]
            hypotheses.states[index] = words
            added.append(len("".join(own)))
        return hypotheses.totals + added

    def finish(self, translations):
        assert translations.states == translations.words
        return super().finish(translations)

    def recombination_keys(self, hypotheses):
        return [0] * len(hypotheses)


class Ngrams(HypothesisFeature):
    """A copy of the core's trigram feature."""

    initial_weights = {"language_model": 0.1}

    def __init__(self, folder, vocabularies):
        self.model = LanguageModel.load(folder / "lm.bin")

    def score(self, hypotheses):
        return [math.log(10) * sum(self.model.word_scores(w)[:-1]) for w in hypotheses.words]

    def finish(self, translations):
        return [math.log(10) * sum(self.model.word_scores(w)) for w in translations.words]

    def recombination_keys(self, hypotheses):
        return [(*words[:2], None, *words[-2:]) for words in hypotheses.words]


@pytest.fixture(scope="module", params=GRAMMARS)
def folder(request, tmp_path_factory):
    generator = random.Random(1)
    pairs = [random_pair(generator) for _ in range(40)]
    return build_system(pairs, tmp_path_factory.mktemp("system"), name=request.param)


@pytest.fixture
def load(folder, monkeypatch):
    monkeypatch.setattr(FEATURES, "_classes", {**FEATURES._classes})

    def load(*classes, search=TIGHT, without=None, **attributes):
        names = [f"{cls.__name__.lower()}{len(FEATURES._classes)}" for cls in classes]
        for name, cls in zip(names, classes, strict=True):
            FEATURES.register(name)(type(cls.__name__, (cls,), attributes))
        system = System.load(folder)
        features = [name for name in system.features if name != without] + names
        system = replace(system, features=features, search=search)
        return TreeDecoder(SystemFolder.open(folder).having(system))

    return load


def trees(*sizes):
    generator = random.Random(2)
    return [random_tree(generator, size, "abcd,z") for size in sizes]


def scores(found):
    return {tuple(translation.words): translation.score for translation in found}


def test_a_rule_feature_is_summed_over_the_trace(load):
    decoder = load(Lengths)
    for found in decoder.translate(trees(1, 4, 9, 12), 5, trace=True):
        for each in found:
            assert each.values["own_words"] == each.values["target_words"] == len(each.words)
            long_rules = [len(rule.target) > 1 for rule in each.rules]
            assert [rule.values.get("long_rules", 0) for rule in each.rules] == long_rules
            assert each.values["long_rules"] == sum(long_rules)


def test_a_rule_batch_shows_the_rules_that_the_trace_has(load):
    seen = set()

    class Recorder(RuleFeature):
        initial_weights = {"forward": 0}

        def score(self, rules):
            for k, kind in enumerate(rules.kinds):
                if edge := rules.edges[k]:
                    seen.add(repr((kind, [edge.head, edge.dependent], edge.orientation)))
                elif rules.swaps[k]:
                    seen.add(repr((kind, list(rules.swaps[k]), None)))
                else:
                    place = rules.source_positions[k]
                    seen.add(repr((kind, place, rules.source_words[k], rules.words[k])))
                for source, target in rules.links[k]:
                    seen.add((source, rules.words[k][target]))
            return rules.log_probabilities[:, 0]

    decoder = load(Recorder)
    for tree in trees(3, 8, 12):
        seen.clear()
        for found in next(decoder.translate([tree], 20, trace=True)):
            for rule in found.rules:
                if rule.orientation or rule.kind == "swap":
                    place = rule.bounds or rule.positions
                    assert repr((rule.kind, place, rule.orientation)) in seen
                elif not rule.bounds:
                    assert repr((rule.kind, rule.positions, rule.source, rule.target)) in seen
            assert {(source, found.words[target]) for source, target in found.links} <= seen
            sorts = ("phrase", "edge", "fragment", "shell")
            forward = sum(found.values.get(f"{sort}_forward", 0) for sort in sorts)
            assert found.values["forward"] == pytest.approx(forward)


@pytest.mark.parametrize("costly", [True, False])
def test_a_python_copy_of_the_language_model_gives_the_same_nbest(load, costly):
    core = load(search=OPEN_SEARCH)
    copy = load(Ngrams, search=OPEN_SEARCH, without="language_model", costly=costly)
    given = trees(1, 2, 3, 3)
    for ours, theirs in zip(
        copy.translate(given, 10**6), core.translate(given, 10**6), strict=True
    ):
        assert scores(ours) == pytest.approx(scores(theirs), abs=1e-4)


@pytest.mark.parametrize("costly", [True, False])
def test_an_open_beam_equals_rescoring_every_translation(load, costly):
    # The grammars' own tests compare the plain search with enumeration.
    plain, noisy = load(search=OPEN_SEARCH), load(Noise, search=OPEN_SEARCH, costly=costly)
    given = trees(1, 2, 3, 3)
    lists = zip(noisy.translate(given, 10**6), plain.translate(given, 10**6), strict=True)
    for found, every in lists:
        expected = {
            words: score + 0.7 * noise(list(words)) + 0.4 * noise(list(words), ".")
            for words, score in scores(every).items()
        }
        assert scores(found) == pytest.approx(expected, abs=1e-4)
        assert found[0].score == pytest.approx(max(expected.values()), abs=1e-4)


@pytest.mark.parametrize("cheap", [[], [Incremental], [Noise], [Incremental, Noise]])
def test_values_stay_exact_however_much_is_pruned(load, cheap):
    classes = [type(c.__name__, (c,), {"costly": c not in cheap}) for c in (Noise, Incremental)]
    decoder, given = load(*classes, Lengths), trees(5, 9, 14)
    for found, best in zip(decoder.translate(given, 30), decoder.translate(given), strict=True):
        assert len(found) > 1 and found[:1] == best
        for each in found:
            assert each.values["noise"] == pytest.approx(noise(each.words), abs=1e-5)
            assert each.values["ended_noise"] == pytest.approx(noise(each.words, "."), abs=1e-5)
            assert each.values["letters"] == len("".join(each.words))
            weighted = sum(weight * each.values[name] for name, weight in decoder.weights.items())
            assert each.score == pytest.approx(weighted, abs=1e-9)


def test_a_hypothesis_shows_its_links_and_whether_it_starts_the_sentence(load):
    class Alignment(HypothesisFeature):
        initial_weights = {"links": 0.5, "affiliations": 0.5, "prefix": 0}

        def score(self, batch):
            rows = zip(batch.links, batch.affiliations, batch.is_prefix, strict=True)
            return [(noise(links), noise(own), is_prefix) for links, own, is_prefix in rows]

    decoder = load(Alignment)
    for found in decoder.translate(trees(4, 9, 14), 10, trace=True):
        for each in found:
            assert each.values["links"] == pytest.approx(noise(each.links), abs=1e-5)
            assert each.values["affiliations"] == pytest.approx(noise(each.affiliations), abs=1e-5)
            assert each.values["prefix"] == (decoder.system.grammar == "spans")


def test_sentences_advance_in_step_and_do_not_affect_each_other(load):
    calls = []

    class Counted(Noise):
        def prepare(self, sentences):
            for sentence in sentences:
                sentence.annotations[self.name] = len(sentence.given)

        def score(self, hypotheses):
            calls.append(Counter(each.annotations[self.name] for each in hypotheses.sentences))
            return super().score(hypotheses)

    decoder = load(Counted, Lengths, Incremental)
    given = [*trees(7, 1, 12), Tree([], [], [], [], []), *trees(5)]
    alone = list(decoder.translate(given, 5, batch_size=1, trace=True))
    steps = Counter(size for call in calls for size in call)
    calls.clear()
    assert list(decoder.translate(given, 5, trace=True)) == alone
    assert len(calls) == max(steps.values()) and calls[0].keys() == {7, 1, 12, 5}
    assert list(decoder.translate(given, 5, threads=3, batch_size=2, trace=True)) == alone


def test_a_costly_feature_sees_only_what_the_others_leave(load):
    def largest_batch(costly):
        sizes = []

        class Counted(Noise):
            def score(self, hypotheses):
                sizes.append(len(hypotheses))
                return super().score(hypotheses)

        list(load(Counted, costly=costly).translate(trees(14)))
        return max(sizes)

    assert largest_batch(True) <= 2 * TIGHT.beam < largest_batch(False)


def test_states_are_released_when_pruned_and_at_the_end(load):
    class State:
        pass

    alive, made, most = weakref.WeakSet(), [], []

    class Stateful(Noise):
        costly = False

        def score(self, hypotheses):
            most.append(len(alive))
            made.append(len(hypotheses))
            hypotheses.states = [State() for _ in range(len(hypotheses))]
            alive.update(hypotheses.states)
            return super().score(hypotheses)

    decoder = load(Stateful)
    (sentence,) = decoder.prepare(trees(14))
    decoder.search(sentence)
    assert all(0 < after - before <= TIGHT.beam for before, after in pairwise(most))
    assert max(made) > TIGHT.beam and not alive
    references = weakref.ref(sentence), weakref.ref(decoder._loaded[-1])
    del sentence, decoder
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_explain_gives_python_features_their_shares(load):
    (explanation,) = explain(Translator(load(Noise, Lengths), None, None, False), trees(6), 2)
    shares = {share.feature: share for share in explanation.shares}
    assert shares["noise"].value == pytest.approx(noise(explanation.target_words), abs=1e-5)
    assert shares["own_words"].value == len(explanation.target_words)
    assert sum(share.score for share in shares.values()) == pytest.approx(explanation.score)


def test_a_scorer_can_be_a_hypothesis_feature(folder, monkeypatch):
    monkeypatch.setattr(SCORERS, "_classes", {**SCORERS._classes})

    @SCORERS.register("flat")
    class Flat(Scorer, HypothesisFeature):
        initial_weights = {"flat": 0.1}

        def score(self, hypotheses):
            return [len(words) * self.network.tables["cost"][0] for words in hypotheses.word_ids]

    fingerprint, words = Vocabularies.load(folder).fingerprint(False), StoredShortlist(2)
    header = Header("flat", fingerprint, False, words, words, {})
    network = Network(folder / "flat.bin", header, {"cost": np.array([-2.0])}, {})
    system = replace(System.load(folder), scorers=["flat"])
    decoder = TreeDecoder(SystemFolder.open(folder).having(system).with_networks({"flat": network}))
    for (found,) in decoder.translate(trees(3, 7)):
        assert found.values["flat"] == -2 * len(found.words)


@pytest.mark.parametrize("folder", ["spans"], indirect=True)
def test_tuning_finds_the_weight_of_a_python_feature(load, tmp_path):
    class Twos(HypothesisFeature):
        initial_weights = {"twos": 0}

        def score(self, hypotheses):
            return ["".join(words).count("2") for words in hypotheses.words]

    decoder, given = load(Twos, search=SearchConfig(beam=20)), trees(*[5, 6] * 6)
    weights = [*{**decoder.weights, "twos": 5}.values()]
    wanted = [best.words for (best,) in decoder.search_batch(decoder.prepare(given), 1, weights)]
    dev = HeldOutSet("dev", given, [list(map(" ".join, wanted))], reference_words=[wanted])
    tuned, history = tune_system(decoder.folder, dev, tmp_path / "dev", TuningConfig(rounds=3), 2)
    assert tuned.weights["twos"] > 0 and max(history.dev_scores) > history.dev_scores[0] + 10


@pytest.mark.parametrize("folder", ["spans"], indirect=True)
class TestMistakes:
    @pytest.mark.parametrize(
        ("base", "method"), [(Lengths, "score"), (Noise, "score"), (Noise, "finish")]
    )
    @pytest.mark.parametrize(
        ("result", "message"),
        [
            (lambda n: np.zeros(n), r"the shape \(\d+,\) from METHOD, not \(\d+, 2\)"),
            (lambda n: np.zeros((n + 1, 2)), "the shape"),
            (lambda n: np.full((n, 2), np.nan), "nan from METHOD"),
            (lambda n: np.full((n, 2), -np.inf), "-inf from METHOD"),
            (lambda n: np.full((n, 2), 1e300), r"1e\+300 from METHOD"),
            (lambda n: [["a", "b"]] * n, "no array of numbers from METHOD"),
            (lambda n: None, "nothing from METHOD"),
        ],
    )
    def test_bad_values_name_the_feature(self, load, base, method, result, message):
        decoder = load(base, **{method: lambda self, batch: result(len(batch))})
        named = rf"the feature '{base.__name__.lower()}\d+' returned "
        with pytest.raises(DetgError, match=named + message.replace("METHOD", method)):
            list(decoder.translate(trees(4)))

    @pytest.mark.parametrize("base", [Lengths, Incremental])
    def test_an_exception_reaches_the_caller_and_ends_the_batch(self, load, base):
        batches = []

        def score(self, batch):
            batches.append(batch)
            if len(batches) == 2:
                raise ZeroDivisionError("mine")
            return base.score(self, batch)

        decoder = load(base, score=score)
        with pytest.raises(ZeroDivisionError, match="mine"):
            list(decoder.translate(trees(6, 5), threads=2))
        with pytest.raises(RuntimeError, match="only while it is being scored"):
            _ = batches[1].words
        assert list(decoder.translate(trees(6))) == list(load(base).translate(trees(6)))

    def test_too_few_keys_name_the_feature(self, load):
        decoder = load(Noise, recombination_keys=lambda self, batch: [])
        with pytest.raises(DetgError, match=r"'noise\d+' gave 0 recombination keys"):
            list(decoder.translate(trees(4)))

    @pytest.mark.parametrize(
        ("weights", "message"),
        [
            ({"swaps": 0}, r"span_counts and lengths\d+ both have a value named 'swaps'"),
            ({}, "must set initial_weights"),
            ({"two words": 0}, "names a value 'two words'"),
            ({"a": math.nan}, "gives a the initial weight nan"),
        ],
    )
    def test_bad_value_names_and_weights_are_refused(self, load, weights, message):
        with pytest.raises(DetgError, match=message):
            load(Lengths, initial_weights=weights)
