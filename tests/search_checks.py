"""Compares the core's search with a reference enumeration, for either grammar."""

import math
from functools import cache

import pytest

from fairseq_detg.decoder.language_model import LanguageModel
from fairseq_detg.text.tree import Tree


def phrase_links(translator, rules):
    """The table keeps a rule's most frequent alignment, and any of them on a tie: ask it which."""

    @cache
    def links_of(source, target):
        tied = rules.likeliest_alignments(source, target)
        if len(tied) == 1:
            return tied[0]
        size = len(source)
        tree = Tree(list(source), ["X"] * size, ["_"] * size, [-1] + [0] * (size - 1), ["?"] * size)
        weights = [float(name == "pseudo_rules") * -100 for name in translator.weights]
        found = translator.search(translator.prepare([tree])[0], 10**6, weights)
        (links,) = (tuple(t.links) for t in found if tuple(t.words) == target)
        assert links in tied
        return links

    return links_of


def assert_search_is_exhaustive(translator, enumeration, folder):
    tree, weights = enumeration.tree, enumeration.weights
    expected = enumeration.translations(tree.heads.index(-1))
    model = LanguageModel.load(folder / "lm.bin")
    (sentence,) = translator.prepare([tree])
    found = translator.search(sentence, 10**6, list(weights.values()))
    assert sorted(tuple(translation.words) for translation in found) == sorted(expected)
    for translation in found:
        values = expected[tuple(translation.words)]
        values["language_model"] = math.log(10) * sum(model.word_scores(translation.words))
        assert translation.score == pytest.approx(enumeration.score(values), abs=1e-4)
        assert translation.values == pytest.approx({n: float(values[n]) for n in weights}, abs=1e-4)
    scores = [translation.score for translation in found]
    assert scores == pytest.approx(sorted(scores, reverse=True), abs=1e-9)
    assert translator.search(sentence, 1, list(weights.values())) == found[:1]
