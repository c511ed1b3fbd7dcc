from random import Random

import numpy as np
import pytest
from sacrebleu import BLEU, CHRF

from fairseq_detg.errors import DetgError
from fairseq_detg.training.metrics import Metric
from fairseq_detg.training.metrics.bleu import Bleu
from fairseq_detg.training.metrics.chrf import Chrf
from fairseq_detg.training.tuning.pool import Pool

WORDS = ["a", "ab", "haus", "häuser", "猫", "𠮷野", "."]


def random_set(seed, words=WORDS):
    """Some sentences are empty, or shorter than the longest n-gram."""
    random = Random(seed)

    def sentence():
        return random.choices(words, k=random.randrange(12))

    translations = [sentence() for _ in range(1 + seed)]
    return translations, [[sentence() for _ in range(1 + seed % 3)] for _ in translations]


def lines(sentences):
    return [" ".join(words) for words in sentences]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(("ours", "theirs"), [(Bleu(), BLEU(tokenize="none")), (Chrf(), CHRF())])
def test_scores_equal_sacrebleus(ours, theirs, seed):
    translations, references = random_set(seed)
    streams = [lines(stream) for stream in zip(*references, strict=True)]
    expected = theirs.corpus_score(lines(translations), streams).score
    assert Pool(ours, references, 0).score(translations) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20, 26))
def test_chrf_statistics_of_a_list_equal_sacrebleus(seed):
    translations, references = random_set(seed, [*WORDS, "new\N{NO-BREAK SPACE}york city"])
    for several in references:
        streams = [[line] * len(translations) for line in lines(several)]
        expected = CHRF()._extract_corpus_statistics(lines(translations), streams)
        assert Chrf().statistics(translations, several).tolist() == expected


def test_sentence_bleu_adds_one_match_at_every_order():
    scores = Bleu().sentence_scores([["a", "b", "c"], ["a", "x", "c"]], [["a", "b", "c"]])
    assert scores == pytest.approx([100, 100 * (3 / 4 * 1 / 3 * 1 / 2) ** 0.25])


@pytest.mark.parametrize(
    ("statistics", "score", "message"),
    [
        (lambda found: [1.0] * len(found), np.ravel, r"`statistics` .* returned the shape \(1,\)"),
        (lambda found: [[np.nan]] * len(found), np.ravel, "`statistics` .* NaN"),
        (lambda found: [["one"]] * len(found), np.ravel, "`statistics` .* not an array of numbers"),
        (lambda found: [[1]] * len(found), lambda totals: totals, r"`score` .* shape \(1, 1\)"),
        (lambda found: [[1]] * len(found), lambda totals: [np.inf], "`score` .* infinity"),
    ],
)
def test_a_faulty_metric_is_named(statistics, score, message):
    class Faulty(Metric):
        name = "faulty"

        def statistics(self, translations, references):
            return statistics(translations)

        def score(self, totals):
            return score(totals)

    with pytest.raises(DetgError, match=message) as raised:
        Pool(Faulty(), [[["a"]]], 0).score([["a"]])
    assert "the metric faulty" in str(raised.value)
