from random import Random

import numpy as np
import pytest

from fairseq_detg.experiments.report.curves import Curves
from fairseq_detg.experiments.report.report import Entry, make_report
from fairseq_detg.experiments.report.significance import (
    bootstrap_over_seeds,
    paired_bootstrap,
    sign_test,
)
from fairseq_detg.experiments.report.writers import write_report
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.sacrebleu_metrics import sentence_statistics
from fairseq_detg.text.lines import read_lines
from fairseq_detg.training.corpus.folder import SetFiles
from fairseq_detg.training.corpus.sets import HeldOutSet

REFERENCES = list(read_lines(SAMPLE / "train.en"))[:300]


def garbled(share, seed):
    random = Random(seed)
    return [
        " ".join("x" if random.random() < share else word for word in line.split())
        for line in REFERENCES
    ]


def statistics(lines):
    return sentence_statistics(lines, [REFERENCES], "en")


def seeds(*shares, first=0):
    return [statistics(garbled(share, seed)) for seed, share in enumerate(shares, first)]


def test_the_sign_test_counts_sentences():
    worse = [f"x {line}" for line in REFERENCES]
    before, after = statistics(worse), statistics(REFERENCES[:8] + ["x " * 9] * 2 + worse[10:])
    assert sign_test(before, after) == (8, 2, pytest.approx(2 * (1 + 10 + 45) / 2**10))
    assert sign_test(before, before) == (0, 0, 1)


def test_one_lucky_seed_is_not_a_significant_gain():
    assert paired_bootstrap(garbled(0.2, 0), garbled(0.05, 3), [REFERENCES], "en") < 0.01
    baseline = seeds(0.2, 0.2, 0.2)
    assert bootstrap_over_seeds(baseline, seeds(0.05, 0.22, 0.22, first=3)) > 0.2
    assert bootstrap_over_seeds(baseline, seeds(0.13, 0.13, 0.13, first=3)) < 0.01
    assert bootstrap_over_seeds(seeds(0.13), baseline) < 0.01  # a loss, against one output
    assert bootstrap_over_seeds(baseline, baseline) == 1


def test_systems_that_differ_only_by_chance_get_even_p_values():
    outputs = seeds(*[0.2] * 40)
    found = [
        bootstrap_over_seeds([a], [b]) for a, b in zip(outputs[::2], outputs[1::2], strict=True)
    ]
    assert 0.35 < np.mean(found) < 0.65
    assert np.mean(np.array(found) < 0.05) <= 0.15


@pytest.mark.parametrize(
    ("labels", "texts"),
    [(["chrF", "chrF"], ["dev chrF", "b"]), (["BLEU", "chrF"], ["dev BLEU or chrF", "b (chrF)"])],
)
def test_a_report_labels_the_tuning_curves_by_metric(tmp_path, labels, texts):
    held_out = HeldOutSet.read(SetFiles("dev", SAMPLE / "dev.zh.conllu", [SAMPLE / "dev.en"]))
    lines = held_out.references[0]
    curves = [Curves({}, [[(0, 1), (1, 2)]], label) for label in labels]
    entries = [
        Entry("a", None, "", [{"dev": [f"x {line}" for line in lines]}], curves[0]),
        Entry("b", "a", "", [{"dev": lines}], curves[1]),
    ]
    report = make_report("table", entries, [held_out], "en")
    comparison = report.rows[1].comparison
    assert (comparison.wins, comparison.losses, len(comparison.examples)) == (len(lines), 0, 5)
    write_report(report, tmp_path)
    for text in texts:
        assert f"<!-- {text} -->" in (tmp_path / "tuning.svg").read_text()
