"""The extractor, the table and the search together, against plain enumeration."""

import random

import numpy as np
import pytest
import torch
from networks import decoder_with
from reference.detg import edge_losses
from reference.edge_search import Enumeration, word_string
from reference.extraction import ORIENTATIONS, Rules, Spans, orientation
from search_checks import assert_search_is_exhaustive, phrase_links
from support import OPEN_SEARCH, Pair, build_system, corpus_of, random_pair, random_tree

from fairseq_detg import _core
from fairseq_detg.decoder.system import SearchConfig
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.models.detg import Detg, DetgConfig
from fairseq_detg.models.export import export
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.rules import GrammarConfig


def test_edge_counts(tmp_path):
    pairs = [random_pair(random.Random(seed), 9) for seed in range(200)]
    pairs = [pair for pair in pairs if pair.target]
    expected = dict.fromkeys(["edges", "usable", "swapped", "adjacent"], 0)
    for spans in map(Spans, pairs):
        for dependent, head in enumerate(spans.pair.tree.heads):
            expected["edges"] += head >= 0
            if spans.usable(dependent):
                found = orientation(spans.of([head]), spans.below(dependent))
                expected["usable"] += 1
                expected["swapped"] += found.startswith("left") != (dependent < head)
                expected["adjacent"] += found.endswith("adjacent")
    assert min(expected.values()) > 20
    assert _core.count_edges(corpus_of(pairs, tmp_path)) == expected


@pytest.mark.parametrize("seed", range(12))
def test_an_open_beam_finds_exactly_what_enumeration_does(tmp_path, seed):
    generator = random.Random(seed)
    pairs = [random_pair(generator, 4) for _ in range(12)]
    config = GrammarConfig(max_phrase_words=2 + seed % 3, max_growth=seed % 3)
    translator = TreeDecoder(build_system(pairs, tmp_path, OPEN_SEARCH, grammar=config))
    rules = Rules(pairs, config.max_phrase_words, config.max_growth)
    weights = {name: generator.uniform(-0.5, 1) for name in translator.weights}

    trees = [pair.tree for pair in pairs[:5]]
    trees += [random_tree(generator, generator.randint(1, 4), "abcd,z") for _ in range(5)]
    trees.append(random_tree(generator, 6, "awxyz,"))
    for tree in trees:
        enumeration = Enumeration(rules, phrase_links(translator, rules), tree, weights)
        assert_search_is_exhaustive(translator, enumeration, tmp_path)


@pytest.mark.parametrize("grammar", ["edges", "dep2str", "spans"])
@pytest.mark.parametrize(("beam", "pop_limit", "threshold"), [(1, 1, 0), (2, 50, 0), (9, 3, 1)])
def test_every_tree_has_a_translation_however_tight_the_beam(
    tmp_path, grammar, beam, pop_limit, threshold
):
    generator = random.Random(beam)
    pairs = [random_pair(generator, 8) for _ in range(300)]
    translator = TreeDecoder(
        build_system(pairs, tmp_path, SearchConfig(beam, threshold, beam, pop_limit), name=grammar)
    )
    trees = [random_tree(generator, generator.randint(1, 40), "abcd,z") for _ in range(200)]
    for sentence in translator.prepare(trees):
        weights = [generator.uniform(-1, 1) for _ in translator.weights]
        (best,) = translator.search(sentence, 1, weights, trace=True)
        covered = [p for rule in best.rules if not rule.orientation for p in rule.positions]
        assert best.words
        assert sorted(covered) == list(range(len(sentence.source.tree)))


@pytest.mark.parametrize(
    ("between", "places"), [("x" * 10, range(12)), ("x" * 12, range(12)), ("xx,x", range(4))]
)
def test_a_dependent_crosses_at_most_ten_words_and_no_punctuation(tmp_path, between, places):
    def tree(words):
        tags = ["PUNCT" if word == "," else word for word in words]
        return Tree(
            list(words),
            tags,
            ["_"] * len(words),
            [1, -1] + [1] * (len(words) - 2),
            ["r"] * len(words),
        )

    pairs = [Pair(tree("mh"), ["h", "gap", "gap", "gap", "m"], [(0, 4), (1, 0)])]
    translator = TreeDecoder(build_system(pairs, tmp_path, OPEN_SEARCH, GrammarConfig(1, 0)))
    (found,) = translator.translate([tree("mh" + between)], nbest=100)
    # The rule says "apart", so m cannot follow h at once.
    assert sorted(translation.words.index("m") for translation in found) == [
        place for place in places if place != 1
    ]


@pytest.mark.parametrize("separate", [False, True])
def test_the_detg_feature_is_the_models_loss_on_the_derivation(tmp_path, separate):
    generator = random.Random(1)
    pairs = [random_pair(generator, 6) for _ in range(150)]
    vocabularies = corpus_of(pairs, tmp_path).vocabularies
    torch.manual_seed(1)
    config = DetgConfig(
        size=8, shortlist=6, margin=0.2, context_window=1, separate_weights=separate
    )
    model = Detg(config, vocabularies)
    translator = decoder_with(build_system(pairs, tmp_path, scorers=["detg"]), export(model))
    trees = [pair.tree for pair in pairs[:15]] + [random_tree(generator, n, "abz") for n in (5, 70)]

    kinds = set()
    for tree, found in zip(trees, translator.translate(trees, nbest=4, trace=True), strict=True):
        for translation in found:
            strings, orientations, written = {}, {}, 0
            for rule in translation.rules:
                kinds.add(rule.kind)
                if rule.orientation:
                    orientations[rule.positions[1]] = rule.orientation
                    continue
                # The rules come in the order of their words.
                links = [(s, t - written) for s, t in translation.links if s in rule.positions]
                strings.update({p: word_string(rule.target, links, p) for p in rule.positions})
                written += len(rule.target)
            expected = np.zeros(4)
            for dependent in (word for word, head in enumerate(tree.heads) if head >= 0):
                *losses, right, adjacent = edge_losses(
                    model, vocabularies, tree, dependent, strings
                )
                losses[0] /= tree.heads.count(tree.heads[dependent])
                if orientations.get(dependent) in ORIENTATIONS:
                    answers = divmod(ORIENTATIONS.index(orientations[dependent]), 2)
                    for p, answer in zip((right, adjacent), answers, strict=True):
                        losses.append(max(0, 0.2 + (1 - 2 * p if answer else 2 * p - 1)))
                expected[: len(losses)] += losses
            values = [value for name, value in translation.values.items() if "detg" in name]
            wanted = expected if separate else [expected.sum()]
            assert values == pytest.approx(wanted, rel=1e-5, abs=1e-4)
    assert len(kinds) == 8


def test_word_order_charges_an_edge_that_changes_side(tmp_path):
    def tree(relation):
        return Tree(["m", "h"], ["N", "V"], ["_"] * 2, [1, -1], [relation, "root"])

    moved, kept = (["h", "m"], [(0, 1), (1, 0)]), (["m", "h"], [(0, 0), (1, 1)])
    pairs = [Pair(tree("r"), *moved), Pair(tree("s"), *kept)] * 30
    folder = build_system(pairs, tmp_path, OPEN_SEARCH, GrammarConfig(1, 0), extra=["word_order"])
    (found,) = TreeDecoder(folder).translate([tree("r")], nbest=2)
    values = {tuple(each.words): each.values for each in found}
    assert values["h", "m"]["edge_swaps"] == 1 and values["h", "m"]["edge_order"] > 0
    assert values["m", "h"]["edge_swaps"] == 0 == values["m", "h"]["edge_order"]
