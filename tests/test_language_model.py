import math
import random

import kenlm
import numpy as np
import pytest
from reference.kneser_ney import kneser_ney
from support import SAVED_AS

from fairseq_detg import _core
from fairseq_detg.decoder.language_model import SENTENCE_END, LanguageModel
from fairseq_detg.errors import FileError
from fairseq_detg.training.ngrams import estimate, read_arpa, write_arpa

# "b c" and "a b" are missing although "a b c" is there, as pruning may leave them.
PRUNED = """\\data\\
ngram 1=5
ngram 2=1
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-0.6\ta\t-0.25
-0.7\tb\t-0.125
-0.8\tc

\\2-grams:
-0.3\t<s> a\t-0.1

\\3-grams:
-0.2\ta b c

\\end\\
"""


def text(seed, count, words=30):
    generator = random.Random(seed)
    vocabulary, weights = [f"w{n}" for n in range(words)], [1 / n**1.5 for n in range(1, words + 1)]
    return [generator.choices(vocabulary, weights, k=generator.randint(1, 9)) for _ in range(count)]


@pytest.mark.parametrize(("order", "count"), [(1, 80), (2, 1), (3, 80), (4, 2), (4, 80), (6, 40)])
def test_the_estimate_equals_the_formula(order, count):
    model = LanguageModel.compile(estimate(text(1, count), order))
    probability = kneser_ney(text(1, count), order)
    for sentence in text(2, 10, 40):
        padded = ["<s>", *sentence, "</s>"]
        expected = [math.log10(probability(padded[k], padded[:k])) for k in range(1, len(padded))]
        assert model.word_scores(sentence) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("sentences", [[["a"]], [["a", "<s>", "</s>"], []], text(1, 200)])
def test_probabilities_sum_to_one(sentences):
    ngrams = estimate(sentences, 4)
    model, words = LanguageModel.compile(ngrams), ["unseen", *ngrams.vocabulary[3:]]
    for context in ([], sentences[0], ["unseen"]):
        scores = [model.word_scores([*context, word])[-2] for word in words]
        assert sum(10**s for s in [*scores, model.word_scores(context)[-1]]) == pytest.approx(1)


@pytest.mark.parametrize("order", [2, 4, 6])
def test_scores_equal_kenlms(tmp_path, order):
    write_arpa(estimate(text(1, 500), order), tmp_path / "m.arpa")
    model = LanguageModel.compile(read_arpa(tmp_path / "m.arpa"))
    oracle = kenlm.Model(str(tmp_path / "m.arpa"))
    for sentence in text(2, 200, 40):
        expected = [score for score, _, _ in oracle.full_scores(" ".join(sentence))]
        assert model.word_scores(sentence) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("order", [1, 2, 4, 6])
def test_a_stored_model_is_small_and_only_rounds_the_scores(tmp_path, order):
    exact = LanguageModel.compile(estimate(text(1, 3000, 300), order))
    exact.save(tmp_path / "m.bin")
    stored, sentences = (
        LanguageModel.load(tmp_path / "m.bin"),
        text(1, 100, 300) + text(2, 200, 400),
    )
    errors = np.concatenate(
        [np.subtract(*(m.word_scores(s) for m in (stored, exact))) for s in sentences]
    )
    assert abs(errors).max() < 0.03 and abs(errors.mean()) < 0.003
    lines = [["<s>", *sentence, "</s>"] for sentence in text(1, 3000, 300)]
    ngrams = {
        tuple(s[k : k + n])
        for s in lines
        for n in range(2, order + 1)
        for k in range(len(s) - n + 1)
    }
    assert (tmp_path / "m.bin").stat().st_size < 4.8 * len(ngrams) + 8000


def test_a_value_that_means_never_does_not_coarsen_the_others(tmp_path):
    (tmp_path / "m.arpa").write_text(PRUNED.replace("-0.2\ta b c", "-99\ta b c"))
    exact = LanguageModel.compile(read_arpa(tmp_path / "m.arpa"))
    exact.save(tmp_path / "m.bin")
    *others, never, _ = LanguageModel.load(tmp_path / "m.bin").word_scores("abc")
    assert others == pytest.approx(exact.word_scores("abc")[:2], abs=0.03) and never < -11


@pytest.mark.parametrize("order", [1, 2, 3, 4, 6])
def test_every_bracketing_scores_the_same(order):
    model, generator = LanguageModel.compile(estimate(text(1, 300), order)), random.Random(3)

    def scored(words):
        state = _core.LmState()
        if len(words) <= 2 and generator.random() < 0.7:
            return state, sum(model.native.append_word(state, word) for word in words)
        cut = generator.randint(0, len(words))
        (state, left), (following, right) = scored(words[:cut]), scored(words[cut:])
        return state, left + right + model.native.append_state(state, following)

    for sentence in text(1, 100) + text(2, 100, 40):
        state, score = scored(model.encode(sentence).tolist())
        whole = model.native.sentence_start()
        score += model.native.append_state(whole, state)
        score += model.native.append_word(whole, SENTENCE_END)
        assert score == pytest.approx(sum(model.word_scores(sentence)), abs=1e-4)


@pytest.mark.parametrize("form", ["clean", *list(SAVED_AS)[:4]])
def test_a_pruned_model_without_unk(tmp_path, form):
    (tmp_path / "m.arpa").write_bytes(SAVED_AS.get(form, str)(PRUNED).encode())
    model = LanguageModel.compile(read_arpa(tmp_path / "m.arpa"))
    assert model.word_scores(["a", "b", "c"]) == pytest.approx([-0.3, -0.1 - 0.25 - 0.7, -0.2, -1])
    assert model.word_scores(["b", "c", "?"]) == pytest.approx([-1.2, -0.925, -100, -1])


def test_compressed_arpa_keeps_every_digit(tmp_path):
    ngrams = estimate(text(1, 50), 3)
    write_arpa(ngrams, tmp_path / "m.arpa.gz")
    direct, read = (LanguageModel.compile(n) for n in (ngrams, read_arpa(tmp_path / "m.arpa.gz")))
    assert all(direct.word_scores(s) == read.word_scores(s) for s in text(2, 20))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\\n", "", "line 18: the file stops before"),
        ("ngram 2=1", "ngram 2=2", "line 16: the header announces 2 2-grams, but there are 1"),
        ("-0.6", "-0,6", "line 9: '-0,6' is not a number"),
        ("a b c", "a b d", "line 17: 'd' is not among the 1-grams"),
        ("a b c", "a b", "line 17: expected a probability, 3 word"),
        ("\\data\\", "data", "not an ARPA file"),
        ("</s>", "e", "</s> is not among the 1-grams"),
    ],
)
def test_broken_arpa(tmp_path, old, new, message):
    (tmp_path / "m.arpa").write_text(PRUNED.replace(old, new))
    with pytest.raises(FileError, match=f"m.arpa.*{message}"):
        read_arpa(tmp_path / "m.arpa")
