from random import Random

import pytest
from reference.word_choice import gains, usual_translations
from support import Pair, build_system, corpus_of, random_pair, random_tree

from fairseq_detg import _core
from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.storage import ArrayFormat
from fairseq_detg.text.tree import Tree


def trained(corpus):
    return _core.train_choice_model(corpus, lambda *_: None)


def word_for_word(words, target):
    size = len(words)
    tree = Tree(words, ["X"] * size, ["_"] * size, [*range(1, size), -1], ["r"] * size)
    return Pair(tree, target, [(k, k) for k in range(size)])


def test_the_choices_are_a_words_ten_commonest_translations(tmp_path):
    random = Random(1)
    pairs = [random_pair(random) for _ in range(60)]
    pairs += [word_for_word(["many"], [f"m{k}"]) for k in range(14) for _ in range(k)]
    pairs += [word_for_word(["one"], [target]) for target in ("usual", "usual", "rare")]
    corpus = corpus_of(pairs, tmp_path)
    model, known = trained(corpus), corpus.vocabularies
    found = {
        known.words.words[source]: {
            known.target.words[model.targets[k]]: model.counts[k]
            for k in range(*model.offsets[source : source + 2])
        }
        for source in range(len(model.offsets) - 1)
    }
    expected = usual_translations(pairs) | {"many": {f"m{k}": k for k in range(4, 14)}, "one": {}}
    assert found == expected


def test_the_value_is_the_sum_of_the_gains_of_the_links(tmp_path):
    random = Random(1)
    pairs = [random_pair(random, 8) for _ in range(200)]
    decoder = TreeDecoder(build_system(pairs, tmp_path, name="spans"))
    model = trained(corpus_of(pairs, tmp_path))
    trees = [random_tree(random, random.randint(1, 9), "abcd,z") for _ in range(40)]
    values = []
    for tree, sentence in zip(trees, decoder.prepare(trees), strict=True):
        weights = [random.uniform(-0.3, 1) for _ in decoder.weights]
        (found,) = decoder.search(sentence, 1, weights, trace=True)
        expected = sum(
            gains(model, decoder.vocabularies, tree, source).get(found.words[target], 0)
            for source, target in found.links
        )
        values.append(found.values["word_choice"])
        assert values[-1] == pytest.approx(expected, abs=1e-4)
    assert min(values) < -0.5 and max(values) > 0.5


@pytest.mark.parametrize("distance", [1, 6], ids=["neighbour", "far"])
def test_a_choice_is_learnt_from_another_word_of_the_sentence(tmp_path, distance):
    random, senses = Random(1), {"river": "shore", "money": "lender"}

    def pair(cue):
        words = [cue, *random.choices("abcdefgh", k=distance - 1), "bank"]
        return word_for_word(words, [*(f"{word}1" for word in words[:-1]), senses[cue]])

    pairs = [pair(cue) for cue in ["river", "money", "money"] * 100]
    decoder = TreeDecoder(build_system(pairs, tmp_path, name="spans"))
    weights = [float(name in ("word_choice", "phrase_lexical_forward")) for name in decoder.weights]
    for unseen in map(pair, [*senses] * 5):
        (found,) = decoder.search(decoder.prepare([unseen.tree])[0], 1, weights)
        assert sorted(found.words) == sorted(unseen.target)


def test_a_model_with_the_exact_weights_of_version_1_gives_the_same_values(tmp_path):
    pairs = [random_pair(Random(seed), 8) for seed in range(100)]
    path = build_system(pairs, tmp_path, name="spans") / "choice.bin"

    def values():
        found = TreeDecoder(tmp_path).translate(pair.tree for pair in pairs[:20])
        return [best.values["word_choice"] for (best,) in found]

    expected, arrays = values(), ArrayFormat("word choice", 2).load(path)
    for name in ("weights", "source_vectors", "target_vectors"):
        arrays[name] = arrays.pop(f"{name}.codes") * arrays.pop(f"{name}.step")
    ArrayFormat("word choice", 1).save(path, arrays)
    System.load(tmp_path).save(tmp_path)
    assert any(expected) and values() == pytest.approx(expected, abs=1e-4)


def test_a_corpus_without_choices_gives_a_value_of_zero(tmp_path):
    pair = word_for_word(["a", "b"], ["x", "y"])
    decoder = TreeDecoder(build_system([pair], tmp_path, name="spans"))
    (found,) = decoder.search(decoder.prepare([pair.tree])[0], 1)
    assert found.values["word_choice"] == 0
