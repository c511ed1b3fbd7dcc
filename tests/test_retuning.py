"""`detg tune` changes a system only for a usable set, and never for good."""

import logging
import shutil
import subprocess
import sys
import threading
import time

import pytest
import torch
from sacrebleu import CHRF
from support import INPUTS

from fairseq_detg import Translator
from fairseq_detg.cli import main
from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.errors import FileError
from fairseq_detg.experiments.report.curves import read_curves
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.publishing import changing
from fairseq_detg.text.conllu import format_tree, read_trees
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.lines import read_lines, write_lines
from fairseq_detg.text.tokenizer import Tokenizer
from fairseq_detg.training.tuning.history import History

TREES, REFERENCES = SAMPLE / "dev.zh.conllu", SAMPLE / "dev.en"
LINES = list(read_lines(REFERENCES))
QUICK_RUN = ["system=debt", "threads=1", "tuning.rounds=0", "search.beam=5", "search.pop_limit=10"]
QUICK_TUNING = ["--method", "expected_bleu", "--threads", "1"]
EXTENSION = """
from fairseq_detg.training.metrics import Metric, register_metric

@register_metric("recall")
class Recall(Metric):
    def statistics(self, translations, references):
        wanted = set(references[0])
        return [[len(wanted.intersection(words)), len(wanted)] for words in translations]

    def score(self, totals):
        return 100 * totals[:, 0] / totals[:, 1]
"""


@pytest.fixture(scope="module")
def untuned(tmp_path_factory):
    work = tmp_path_factory.mktemp("untuned")
    assert main(["run", f"data={SAMPLE}", f"work_dir={work}", *QUICK_RUN]) == 0
    return work


@pytest.fixture
def system(untuned, tmp_path):
    return shutil.copytree(untuned / "systems/debt", tmp_path / "s")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_every_earlier_set_of_weights_can_be_brought_back(system, detg, caplog):
    def output():
        return detg("translate", system, "--input", TREES, "--nbest", 1)

    outputs = [output()]
    for references in (REFERENCES, system.parent / "short"):
        write_lines(system.parent / "short", (line.replace(" the ", " ") for line in LINES))
        detg("tune", system, TREES, references, *QUICK_TUNING)
        outputs.append(output())
    assert len(set(outputs)) == 3
    assert f"rename {system}/system.json.kept-2 to system.json" in caplog.text
    for number in (2, 1):
        (system / f"system.json.kept-{number}").rename(system / "system.json")
        assert output() == outputs[number - 1]


def test_chrf_is_of_the_real_words_and_stays_the_metric(system, detg, caplog):
    detg("tune", system, TREES, REFERENCES, *QUICK_TUNING, "--metric", "chrf")
    found = [best for (best,) in TreeDecoder(system).translate(read_trees(TREES))]
    assert any(kept.reason == "unknown" for each in found for kept in each.kept)
    references = [" ".join(Tokenizer.learn(LINES, LetterCase())(line)) for line in LINES]
    chrf = CHRF(lowercase=True).corpus_score([" ".join(each.words) for each in found], [references])
    scores = History.load(system).dev_scores
    assert scores[0] < max(scores) == pytest.approx(chrf.score)
    assert f"keeping the weights with dev chrF {chrf.score:.2f}" in caplog.text

    detg("tune", system, TREES, REFERENCES, *QUICK_TUNING)
    assert read_curves([system]).tuning_metric == "chrF"


def test_a_metric_may_come_from_a_user_dir(system, detg, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/__init__.py").write_text(EXTENSION)
    tune = ["tune", system, TREES, REFERENCES, *QUICK_TUNING]
    options = ["--user-dir", tmp_path / "mine", "--metric", "recall"]
    subprocess.run([sys.executable, "-m", "fairseq_detg", *tune, *options], check=True)
    history = History.load(system)
    assert history.label == "recall"
    assert max(history.dev_scores) > history.dev_scores[0]
    assert "tuned on the metric 'recall', which is not installed" in detg(*tune, fails=True)
    assert "no metric named 'ter'" in detg(*tune, "--metric", "ter", fails=True)


def test_the_history_of_version_1_is_read_as_bleu():
    history = History.load(INPUTS / "released/0.2.0/debt")
    assert history == History("bleu", "BLEU", pytest.approx([5.78, 7.51, 7.32], abs=0.01))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "not a tuning history"), ("{}", "'version' is missing"), ('{"version": 3}', "upgrade")],
)
def test_a_bad_history_is_named(tmp_path, text, cause):
    (tmp_path / "tuning.json").write_text(text)
    with pytest.raises(FileError, match=rf"tuning\.json: .*{cause}"):
        History.load(tmp_path)


@pytest.mark.parametrize("lines", [[0], [0] * 200, range(49)])
def test_too_few_segments_are_refused(system, detg, tmp_path, lines):
    trees, before = list(read_trees(TREES)), contents(system)
    write_lines(tmp_path / "trees", (format_tree(trees[line]) for line in lines))
    write_lines(tmp_path / "few", (LINES[line] for line in lines))
    message = detg("tune", system, tmp_path / "trees", tmp_path / "few", fails=True)
    assert "few: tuning needs at least 50 different segments" in message
    assert contents(system) == before


@pytest.mark.parametrize(
    ("lines", "cause"),
    [([*LINES[1:], LINES[0]], "shifted 1 line up"), (sorted(LINES), "not translations")],
)
def test_misaligned_references_are_refused(system, detg, tmp_path, lines, cause):
    before = contents(system)
    write_lines(tmp_path / "wrong", lines)
    message = detg("tune", system, TREES, tmp_path / "wrong", fails=True)
    assert message.startswith(f"detg: {tmp_path}/wrong")
    assert cause in message
    assert contents(system) == before


def test_a_run_refuses_a_dev_set_in_another_order(untuned, detg, tmp_path):
    data = shutil.copytree(SAMPLE, tmp_path / "data")
    work = shutil.copytree(untuned, tmp_path / "work", symlinks=True)
    write_lines(data / "dev.en", sorted(LINES))
    message = detg("run", f"data={data}", f"work_dir={work}", *QUICK_RUN, fails=True)
    assert f"{data}/dev.en: these are not translations" in message


def test_tuning_waits_for_a_run_and_tunes_what_that_left(system, caplog):
    caplog.set_level(logging.INFO)
    command = ["tune", *map(str, (system, TREES, REFERENCES)), *QUICK_TUNING]
    tuning = threading.Thread(target=main, args=[command])
    with changing(system):
        tuning.start()
        while tuning.is_alive() and "waiting for another run" not in caplog.text:
            time.sleep(0.01)
        assert tuning.is_alive()
        manifest = system / "system.json"
        manifest.write_text(manifest.read_text().replace('"beam": 5', '"beam": 4'))
        before = System.load(system)
    tuning.join()
    assert System.load(system).search.beam == 4
    assert System.load(system).weights != before.weights


def test_tuning_adopts_only_the_checkpoints_that_it_is_told_of(detg, tmp_path):
    system = shutil.copytree(INPUTS / "released/0.2.0/best", tmp_path / "s")
    manifest = system / "system.json"
    quick = manifest.read_text().replace('"rescored": 5', '"rescored": 0')
    manifest.write_text(quick.replace('"pop_limit": 1000', '"pop_limit": 2'))
    tune = ["tune", system, TREES, REFERENCES, *QUICK_TUNING]
    detg(*tune)  # from here on, the released system's files are listed too

    state = torch.load(system / "bilstm.pt", weights_only=True)
    torch.save({**state, "extra_state": {}}, system / "bilstm.pt")
    with pytest.raises(FileError, match=r"bilstm\.pt: .* run `detg tune` with --scorers bilstm"):
        Translator.load(system)
    with pytest.raises(FileError, match=r"bilstm\.pt: it is damaged or from another"):
        Translator.load(system, networks={"bilstm": "as fairseq-generate has exported it"})
    assert "bilstm.pt: it is damaged or from another" in detg(*tune, fails=True)
    detg(*tune, "--scorers", "bilstm")
    assert Translator.load(system).decoder.system.scorers == ["bilstm"]

    shutil.copy(INPUTS / "released/0.2.0/debt/rules.bin", system)
    assert "rules.bin: it is damaged or from" in detg(*tune, "--scorers", "bilstm", fails=True)
