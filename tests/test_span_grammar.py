import math
import random
from collections import Counter

import numpy as np
import pytest
from reference.spans import is_cohesive, phrase_counts, translations, word_pairs
from support import OPEN_SEARCH, Pair, build_system, random_pair, random_tree

from fairseq_detg.decoder.language_model import LanguageModel
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.text.constraints.splitting import split_unknown
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabulary
from fairseq_detg.training.rules import GrammarConfig

ENUMERATED = ["phrase_forward", "phrase_backward", "rare_pairs", "rare_sources", "rare_targets"]
ENUMERATED += ["phrases", "copies", "target_words", "swaps", "language_model"]


@pytest.mark.parametrize("seed", range(8))
def test_an_open_beam_finds_exactly_what_enumeration_does(tmp_path, seed):
    generator = random.Random(seed)
    pairs = [random_pair(generator, 4) for _ in range(12)]
    config = GrammarConfig(max_phrase_words=2 + seed % 3, max_growth=seed % 3)
    decoder = TreeDecoder(build_system(pairs, tmp_path, OPEN_SEARCH, config, name="spans"))
    counts = phrase_counts(pairs, config.max_phrase_words, config.max_growth)
    weights = {name: generator.uniform(-0.5, 1) * (name in ENUMERATED) for name in decoder.weights}
    model = LanguageModel.load(tmp_path / "lm.bin")

    # In up to three words, no cohesive swap is left out.
    trees = [pair.tree for pair in pairs if len(pair.tree) <= 3]
    trees += [random_tree(generator, size, "abcd,z") for size in (1, 2, 3, 3)]
    for tree, sentence in zip(trees, decoder.prepare(trees), strict=True):
        found = decoder.search(sentence, 10**6, list(weights.values()))
        expected = {
            words: score + weights["language_model"] * math.log(10) * sum(model.word_scores(words))
            for words, score in translations(counts, tree, weights).items()
        }
        assert {tuple(t.words): t.score for t in found} == pytest.approx(expected, abs=1e-4)


def test_the_features_of_a_derivation_follow_from_its_links(tmp_path):
    generator = random.Random(1)
    pairs = [random_pair(generator, 8) for _ in range(300)]
    decoder = TreeDecoder(build_system(pairs, tmp_path, name="spans"))
    trees = [random_tree(generator, generator.randint(2, 14), "abcd,z") for _ in range(150)]
    seen = Counter()
    for tree, sentence in zip(trees, decoder.prepare(trees), strict=True):
        weights = [generator.uniform(-0.3, 1) for _ in decoder.weights]
        (found,) = decoder.search(sentence, 1, weights, trace=True)
        places = [[t for s, t in found.links if s == word] for word in range(len(tree))]
        expected = Counter(
            deleted_words=places.count([]),
            inserted_words=len(found.words) - len({target for _, target in found.links}),
            broken_phrases=0,
        )
        for rule in found.rules:
            if rule.kind == "phrase":
                first, last = rule.positions[0], rule.positions[-1]
                expected["broken_phrases"] += not is_cohesive(tree, first, last + 1)
            elif rule.kind == "swap":
                first, middle, end = rule.bounds
                assert is_cohesive(tree, first, middle) and is_cohesive(tree, middle, end)
                expected.update(swaps=1, swapped_words=end - first)
                expected["swapped_punctuation"] += tree.upos[first:end].count("PUNCT")
        if all(places):
            means = [sum(own) / len(own) for own in places]
            for (a, b), kind in word_pairs(tree).items():
                expected[f"{kind}_swaps"] += means[a] > means[b]
        assert {name: found.values[name] for name in expected} == expected
        seen.update(expected)
    assert len(+seen) == 9


def test_word_order_is_learnt_from_the_tree_for_unseen_words(tmp_path):
    """A dependent by the relation `s` goes after its head, with all that is below it."""

    def pair(words, relations):
        size = len(words)
        tree = Tree(words, ["X"] * size, ["_"] * size, [*range(1, size), -1], relations)
        order = [0]
        for word in range(1, size):
            order.insert(0 if relations[word - 1] == "s" else word, word)
        return Pair(tree, [words[word] for word in order], [(w, t) for t, w in enumerate(order)])

    generator = random.Random(1)
    pairs = [
        pair(generator.sample("abcdefghijkl", 4), generator.choices("rs", k=4)) for _ in range(500)
    ]
    decoder = TreeDecoder(build_system(pairs, tmp_path, name="spans"))
    weights = [float(name.endswith("_order")) for name in decoder.weights]
    for relations in ("rrrr", "srrr", "rrsr", "sssr", "srsr"):
        unseen = pair(list("wxyz"), list(relations))
        assert (
            decoder.search(decoder.prepare([unseen.tree])[0], 1, weights)[0].words == unseen.target
        )


@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("狮子们", ["狮子", "们"]),
        ("Haustür", []),
        ("Gartenhaus", ["Garten", "haus"]),
        ("们子们", ["们", "子", "们"]),
        ("狮猫", []),
    ],
)
def test_an_unknown_word_splits_into_the_fewest_known_ones(word, parts):
    words = ["们", "子", "狮子", "狮", "Haus", "Garten", "Tür", "猫"]
    known = Vocabulary(words, np.array([9, 9, 5, 5, 5, 5, 5, 1]))
    assert [word[start:end] for start, end in split_unknown(word, known)] == parts


def test_a_word_of_both_languages_counts_once_more_as_its_own_translation(tmp_path):
    def pair(source, target):
        return Pair(Tree([source], ["X"], ["_"], [-1], ["r"]), [target], [(0, 0)])

    pairs = [pair("Bus", "coach"), pair("Wagen", "bus"), pair("taxi", "cab"), pair("taxi", "taxi")]
    decoder = TreeDecoder(build_system(pairs, tmp_path, name="spans"))

    def rules(number):
        found = decoder.search(decoder.prepare([pairs[number].tree])[0], 9, trace=True)
        return {
            each.words[0].lower(): (
                round(math.exp(each.values["phrase_forward"]), 2),
                pytest.approx(math.exp(each.values["phrase_lexical_forward"]), abs=0.015),
                next(rule.pair for rule in each.rules if rule.kind == "word"),
            )
            for each in found
        }

    assert rules(0) == {"coach": (0.5, 0.5, 0), "bus": (0.5, 0.5, None)}
    assert rules(2) == {"cab": (0.33, 0.33, 2), "taxi": (0.67, 0.67, 3)}


def phrases_of(decoder, words):
    """The target sides that the table has for just these source words, with their values."""
    size = len(words)
    tree = Tree(words, ["X"] * size, ["_"] * size, [*range(1, size), -1], ["r"] * size)
    weights = [-100.0 * (name in ("phrases", "copies")) for name in decoder.weights]
    found = decoder.search(decoder.prepare([tree])[0], 10**6, weights)
    return {
        tuple(t.words): t.values for t in found if t.values["phrases"] + t.values["copies"] == 1
    }


@pytest.mark.parametrize(("budget", "longest"), [(0, 2), (3, 2), (9, 3), (10**6, 4)])
def test_long_phrases_that_were_seen_once_are_kept_while_there_is_room(tmp_path, budget, longest):
    def pair(words):
        tree = Tree([*words], ["X"] * 4, ["_"] * 4, [1, 2, 3, -1], ["r"] * 4)
        return Pair(tree, [f"{word}1" for word in words], [(k, k) for k in range(4)])

    # Phrases of three words occur eight times, and those of four words four times.
    pairs, config = (
        [*map(pair, ["abcd", "efgh", "wxyz", "wxyz"])],
        GrammarConfig(max_rare_rules=budget),
    )
    decoder = TreeDecoder(build_system(pairs, tmp_path, OPEN_SEARCH, config, name="spans"))
    kept = [size for size in (1, 2, 3, 4) if phrases_of(decoder, [*"abcd"[:size]])]
    assert kept == [*range(1, longest + 1)]
    assert phrases_of(decoder, [*"wxyz"])


def test_the_rule_limit_keeps_the_commonest_and_then_the_likeliest_by_their_words(tmp_path):
    def pair(source, target):
        return Pair(Tree([source], ["X"], ["_"], [-1], ["r"]), [target], [(0, 0)])

    pairs = [
        *(pair("a", t) for t in ["usual"] * 200 + [*"pqrs"]),
        *(pair("b", t) for t in "pqs" * 9),
    ]
    config = GrammarConfig(rule_limit=2)
    decoder = TreeDecoder(build_system(pairs, tmp_path, OPEN_SEARCH, config, name="spans"))
    forward = {t: math.exp(v["phrase_forward"]) for t, v in phrases_of(decoder, ["a"]).items()}
    assert forward == pytest.approx({("usual",): 200 / 204, ("r",): 1 / 204})
