import random
import zlib

import numpy as np
import pytest
from support import OPEN_SEARCH, build_system, random_pair, random_tree

from fairseq_detg import _core
from fairseq_detg.decoder.second_pass import SecondPass
from fairseq_detg.decoder.system import SearchConfig
from fairseq_detg.decoder.tree_decoder import TreeDecoder

GRAMMARS = ["edges", "dep2str", "spans"]
ALL = 10**5


def noise(words):
    return zlib.crc32(repr(words).encode()) / 2**30


def total_noise(words):
    return sum(noise([*words, _core.END][: k + 1]) for k in range(len(words) + 1))


class NoisyReader:
    """Adds to the first value a number that depends on the whole prefix."""

    def __init__(self, scale):
        self.last, self.prefixes = [scale], [[]]

    def score(self, extensions):
        pairs = zip(extensions.parents, extensions.words.tolist(), strict=True)
        self.extended = [[*self.prefixes[parent], word] for parent, word in pairs]
        return np.outer([*map(noise, self.extended)], self.last)

    def keep(self, chosen):
        self.prefixes = [self.extended[index] for index in chosen]

    def word_scores(self, translation):
        return []


def second_pass(decoder, sentence, beam, scale):
    """With a scale, the n-gram model has another weight in the first pass."""
    estimated = {next(iter(decoder.weights)): 0.5 * scale}
    second = SecondPass(decoder.features, [*decoder.weights.values()], estimated)
    core = _core.Decoder(decoder.grammar, decoder.features)
    forest = core.forest(sentence.core, second.first_weights, decoder.system.search.for_core())
    return second.search(forest, NoisyReader(scale), beam, beam, trace=True)


def decoder_of(grammar, folder, search):
    generator = random.Random(1)
    pairs = [random_pair(generator) for _ in range(60)]
    return TreeDecoder(build_system(pairs, folder, search, name=grammar))


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_an_open_beam_gives_every_translation_with_its_exact_score(grammar, tmp_path):
    decoder, generator = decoder_of(grammar, tmp_path, OPEN_SEARCH), random.Random(2)
    weight = next(iter(decoder.weights.values()))
    for sentence in decoder.prepare([random_tree(generator, 1 + k % 3) for k in range(12)]):
        expected = {
            tuple(each.words): each.score + weight * total_noise(each.words)
            for each in decoder.search_ids(sentence, ALL)
        }
        found = second_pass(decoder, sentence, 2 * len(expected) + 100, scale=1)
        assert len(found) == len(expected)
        assert {tuple(each.words): each.score for each in found} == pytest.approx(
            expected, abs=1e-5
        )
        assert [each.score for each in found] == sorted(
            (each.score for each in found), reverse=True
        )
        for each in found[:20]:
            assert np.dot(each.values, [*decoder.weights.values()]) == pytest.approx(
                each.score, 1e-4, 1e-6
            )


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_with_nothing_to_correct_a_beam_of_one_finds_the_first_passs_best(grammar, tmp_path):
    decoder, generator = decoder_of(grammar, tmp_path, SearchConfig()), random.Random(3)
    alike = 0
    for sentence in decoder.prepare([random_tree(generator, size) for size in range(1, 40, 3)]):
        (found,) = second_pass(decoder, sentence, 1, scale=0)
        (expected,) = decoder.search_ids(sentence, trace=True)
        assert found.score == pytest.approx(expected.score)
        rules = [[(s.kind, s.positions, s.words) for s in t.steps] for t in (found, expected)]
        if found.words == expected.words and rules[0] == rules[1]:  # else they tie
            alike += 1
            assert (found.links, found.affiliations) == (expected.links, expected.affiliations)
            assert found.values == pytest.approx(expected.values, abs=1e-3)
    assert alike > 3


def test_the_forest_refuses_what_it_cannot_do(tmp_path):
    decoder = decoder_of("spans", tmp_path, SearchConfig())
    (sentence,) = decoder.prepare([random_tree(random.Random(1), 3, "abc")])
    core = _core.Decoder(decoder.grammar, decoder.features)
    forest = core.forest(sentence.core, [*decoder.weights.values()], SearchConfig().for_core())
    first = forest.start(10).numbers[:1]
    with pytest.raises(ValueError, match="not a whole translation"):
        forest.translation(first[0], False)
    with pytest.raises(ValueError, match="bonuses"):
        forest.extend(first, np.zeros(2), 10)
    with pytest.raises(IndexError):
        forest.extend(first + 1000, np.zeros(1), 10)
