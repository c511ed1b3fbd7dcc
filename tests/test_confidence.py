"""Confidence is calibrated on dev, and comes with its reasons."""

import json

import numpy as np
import pytest
from sacrebleu import CHRF

from fairseq_detg import Translator
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_lines


@pytest.fixture(scope="module")
def translator(fast):
    return Translator.load(fast)


def test_confidence_estimates_the_chrf_of_unseen_sentences(translator):
    found = [best for (best,) in translator.nbest(read_trees(SAMPLE / "test.zh.conllu"), 1)]
    chrf, references = CHRF(lowercase=True), read_lines(SAMPLE / "test.en")
    scores = [
        chrf.sentence_score(translator.finish(each), [reference]).score / 100
        for each, reference in zip(found, references, strict=True)
    ]
    confidences = [each.confidence for each in found]
    assert all(0 <= value <= 1 for value in confidences)
    assert np.mean(confidences) == pytest.approx(np.mean(scores), abs=0.1)
    assert np.corrcoef(confidences, scores)[0, 1] > 0.1


def test_a_trace_has_the_confidence_and_its_reasons(fast, tmp_path, detg):
    source = tmp_path / "source.zh"
    source.write_text("我喜欢猫。\n\n我喜欢鸭嘴兽。\n", "utf-8")
    lines = detg("translate", fast, "--input", source, "--trace").splitlines()
    known, blank, unknown = map(json.loads, lines)
    assert known["confidence"] > unknown["confidence"]
    assert (known["doubts"], blank["doubts"], blank["confidence"]) == ([], [], None)
    assert "".join(doubt["source"] for doubt in unknown["doubts"]) == "鸭嘴兽"
    assert {doubt["reason"] for doubt in unknown["doubts"]} == {"a transliterated word"}


def test_the_summary_counts_lines_that_keep_source_words(work, tmp_path, detg, caplog):
    source = tmp_path / "source.conllu"
    words = "我", "鸭嘴兽"
    source.write_text("".join(f"1\t{w}\t_\tNOUN\tNN\t_\t0\troot\t_\t_\n\n" for w in words), "utf-8")
    assert "鸭嘴兽" in detg("translate", work / "systems/debt", "--input", source)
    assert "a word is left untranslated in 1 of 2 segments" in caplog.text


def test_a_correction_is_not_in_doubt(system):
    translator = Translator.load(system)
    translator.learn([("我喜欢鸭嘴兽。", "I like platypuses.")])
    ((found,),) = translator.nbest(["我喜欢鸭嘴兽。"], 1, trace=True)
    assert (found.confidence, found.doubts) == (1, [])
