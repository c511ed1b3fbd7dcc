"""Dep2Str's extractor, table and search together, against plain enumeration."""

import random

import pytest
from reference.extraction import Spans
from reference.fragments import Ambiguous, FragmentEnumeration, FragmentRules, part_spans, pieces_of
from search_checks import assert_search_is_exhaustive, phrase_links
from support import OPEN_SEARCH, Pair, build_system, corpus_of, random_pair, random_tree

from fairseq_detg import _core
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.rules import GrammarConfig


def test_fragment_counts(tmp_path):
    pairs = [random_pair(random.Random(seed), 9) for seed in range(200)]
    pairs = [pair for pair in pairs if pair.target]
    found = [
        part_spans(Spans(p), head, *pieces_of(p.tree, head, 0)[0])
        for p in pairs
        for head in set(p.tree.heads) - {-1}
    ]
    usable = [spans for spans in found if spans]
    complete = [spans for spans in usable if all(spans.values())]
    assert len(found) > len(usable) > len(complete) > 0
    expected = {"fragments": len(found), "usable": len(usable), "complete": len(complete)}
    assert _core.count_fragments(corpus_of(pairs, tmp_path)) == expected


@pytest.mark.parametrize("seed", range(12))
def test_an_open_beam_finds_exactly_what_enumeration_does(tmp_path, seed):
    generator = random.Random(seed)
    pairs = [random_pair(generator, 4) for _ in range(14)]
    config = GrammarConfig(
        max_growth=seed % 3,
        open_classes=["N", "V"][: 1 + seed % 2],
        shell_size=seed // 4,
        discount=seed % 5 / 2,
    )
    translator = TreeDecoder(build_system(pairs, tmp_path, OPEN_SEARCH, config, name="dep2str"))
    rules = FragmentRules(
        pairs,
        config.max_phrase_words,
        config.max_growth,
        config.open_classes,
        config.shell_size,
        config.discount,
    )
    weights = {name: generator.uniform(-0.5, 1) for name in translator.weights}

    trees = [pair.tree for pair in pairs[:6]]
    trees += [random_tree(generator, generator.randint(1, 4), "abcd,z") for _ in range(4)]
    checked = 0
    for tree in trees:
        enumeration = FragmentEnumeration(rules, phrase_links(translator, rules), tree, weights)
        try:
            assert_search_is_exhaustive(translator, enumeration, tmp_path)
        except Ambiguous:
            continue
        checked += 1
    assert checked >= 7


def test_all_eight_forms_match(tmp_path):
    def tree(words):
        """An open leaf, a head, a closed leaf, and an inner dependent with its leaf."""
        tags = ["PRON", "VERB", "PART", "NOUN", "X"]
        return Tree(list(words), tags, ["_"] * 5, [1, -1, 1, 1, 3], ["r"] * 5)

    pairs = [
        Pair(
            tree(words), [*words[3:], "of", *words[2::-1]], [(0, 5), (1, 4), (2, 3), (3, 0), (4, 1)]
        )
        for words in ("ahcix", "AHCIx")
    ]
    translator = TreeDecoder(
        build_system(pairs, tmp_path, OPEN_SEARCH, GrammarConfig(shell_size=0), name="dep2str")
    )

    def top_rule(words):
        weights = [
            -100 * (name == "pseudo_rules") - (name == "rules") for name in translator.weights
        ]
        (best,) = translator.search(translator.prepare([tree(words)])[0], 1, weights, trace=True)
        return best.rules[-1].kind, "".join(best.rules[-1].source)

    for leaf, head, inner in [(a, h, i) for a in "aA" for h in "hH" for i in "iI"]:
        named = "".join(word for word in (leaf, head) if word.islower()) + "c"
        assert top_rule(f"{leaf}{head}c{inner}x") == ("fragment", named)
    assert top_rule("ahzix") == ("glue", "")
