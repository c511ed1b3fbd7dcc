import json
import random
from collections import Counter

import numpy as np
import pytest
from support import build_system, random_pair, random_tree

from fairseq_detg import _core
from fairseq_detg.decoder.grammars import GRAMMARS
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.lines import write_lines

TEST = SAMPLE / "test.zh.conllu"


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_search_counts_the_references_ngrams(tmp_path, grammar):
    def ngrams(words):
        padded = [None, *words, None]
        runs = (padded[k : k + n] for n in range(1, 5) for k in range(len(padded) - n + 1))
        return [tuple(run) for run in runs if run != [None]]

    generator = random.Random(1)
    pairs = [random_pair(generator, 6) for _ in range(100)]
    decoder = TreeDecoder(build_system(pairs, tmp_path, name=grammar))
    feature = _core.ReferenceNgrams()
    guided = _core.Decoder(decoder.grammar, [*decoder.features, feature])
    for pair in [*pairs[:30], random_pair(generator, 30)]:
        (sentence,) = decoder.prepare([pair.tree if pair.links else random_tree(generator, 9)])
        reference = decoder.encoder.target_ids(sentence, pair.target)
        sentence.core.attach(feature, _core.Reference(np.array(reference, np.int32)))
        weights, options = [*decoder.weights.values(), 0.1, -0.1], decoder.system.search.for_core()
        for found in guided.translate([sentence.core], weights, [options], 5, False)[0]:
            matched = [ngram for ngram in ngrams(found.words) if ngram in ngrams(reference)]
            matches = sum((1 + len(ngram)) / 2 for ngram in matched)
            assert found.values[-2:] == [matches, len(ngrams(found.words)) - len(matched)]


@pytest.mark.parametrize("name", ["debt", "best"])
def test_forcing_tells_why_a_reference_was_not_chosen(work, detg, tmp_path, name):
    system = work / "systems" / name
    rows = [
        line.split(" ||| ")
        for line in detg("translate", system, "--input", TEST, "--nbest", 3).splitlines()
    ]
    lists = [[row for row in rows if row[0] == str(segment)] for segment in range(20)]
    chosen = [found[-(segment % 2)] for segment, found in enumerate(lists)]
    references = ["zebra", *(row[1].replace(" '", "'") for row in chosen[1:])]
    write_lines(tmp_path / "ref", references)
    forced = [*map(json.loads, detg("force", system, TEST, tmp_path / "ref").splitlines())]
    assert Counter(each["verdict"] for each in forced) == {
        "unreachable": 1,
        "chosen": 9,
        "model error": 10,
    }
    scores = [each["reference_score"] for each in forced[1:]]
    # Forcing may find a better derivation of the same words.
    gains = [score - float(row[3]) for score, row in zip(scores, chosen[1:], strict=True)]
    assert min(gains) > -1e-4 and np.median(gains) < 1e-4


def test_each_oracle_is_better_than_the_last(work, detg):
    report = detg("oracle", work / "systems/fast", SAMPLE / "dev.zh.conllu", SAMPLE / "dev.en")
    own, _, nbest, rules = (float(line.split()[0]) for line in report.splitlines())
    assert 30 < own < nbest < rules < 100
