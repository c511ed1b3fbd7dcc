"""Systems, reports and explanations hold no training pair and no local path unless asked to."""

import json
import shutil
from argparse import Namespace
from pathlib import Path

import pytest
from support import INPUTS

from fairseq_detg import DetgError, Translator
from fairseq_detg.cli import main
from fairseq_detg.explain.explanation import explain
from fairseq_detg.models.nmt import _harmless
from fairseq_detg.parsing.line_parser import LineParser
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.digests import file_digest
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_lines, write_lines

TREES = list(read_trees(SAMPLE / "test.zh.conllu"))
QUICK_RUN = ["system=debt", "threads=1", "tuning.rounds=0", "search.beam=5", "search.pop_limit=10"]
SECRET = "confidential"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A user's folder with data, a parser, and a work folder that has a system and a report."""
    home = tmp_path_factory.mktemp(SECRET)
    shutil.copytree(SAMPLE, home / "data")
    (home / "model-best").mkdir()
    settings = [f"data={home}/data", f"work_dir={SECRET}", f"parser=spacy:{home}/model-best"]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setattr(LineParser, "check", lambda _: None)  # the folder is empty
        command = ["experiment", "custom", "--seeds", "1", "--row", "debt=", *settings, *QUICK_RUN]
        assert main(command) == 0
    return home


@pytest.fixture
def copy(home, tmp_path):
    return shutil.copytree(home / SECRET, tmp_path / "work", symlinks=True)


def examples(system, with_examples=True):
    found = explain(Translator.load(system), TREES[:3], 0, with_examples)
    return [rule.example for each in found for rule in each.rules]


def test_no_byte_of_a_system_or_a_report_names_a_local_folder(home):
    files = [*home.glob("*/systems/*/*"), *home.glob("*/reports/*/*")]
    assert {"system.json", "report.json", ".published"} <= {file.name for file in files}
    assert [file for file in files if SECRET.encode() in file.read_bytes()] == []
    (row,) = json.loads((home / SECRET / "reports/custom/report.json").read_bytes())["rows"]
    assert row["record"]["input_sha256"]["train.en"] == file_digest(SAMPLE / "train.en")


def test_an_nmt_model_keeps_no_folder_of_its_training():
    places = {"data": SECRET, "save_dir": SECRET, "restore_file": SECRET, "more": f"/{SECRET}"}
    settings = _harmless(Namespace(arch="lstm", **places))
    assert vars(settings) == {"arch": "lstm", **dict.fromkeys(places, "")}


def test_a_parsers_folder_is_found_only_from_the_work_folder(home, copy, tmp_path, monkeypatch):
    used = []
    monkeypatch.setattr(
        LineParser, "parse", lambda self, _: used.append(self.name.model) or TREES[:1]
    )
    assert Translator.load(copy / "systems/debt").translate(["你好"]) != [""]
    assert [*map(Path, used)] == [(home / "model-best").resolve()]

    moved = Translator.load((copy / "systems/debt").rename(tmp_path / "moved"))
    assert moved.translate(TREES[:1]) != [""]
    with pytest.raises(DetgError, match=r"folder named model-best, .* --parser spacy:FOLDER"):
        moved.translate(["你好"])


def test_pairs_are_shown_only_on_request_and_stay_in_the_work_folder(copy, tmp_path, detg):
    system = copy / "systems/debt"
    assert not (system / "sentences.bin").exists()
    assert any(examples(system))
    line = detg("explain", system, "--input", SAMPLE / "test.zh.conllu", "--json").splitlines()[0]
    assert {rule["example"] for rule in json.loads(line)["rules"]} == {None}
    assert "<mark>" not in detg("explain", system, "--input", SAMPLE / "test.zh.conllu", "--html")
    with pytest.raises(DetgError, match=r"moved: --examples needs .* include_examples=true"):
        examples(system.rename(tmp_path / "moved"))


def test_a_setting_copies_the_pairs_in_and_a_rerun_takes_them_out(copy, tmp_path, detg):
    system, run = copy / "systems/debt", ["run", f"data={SAMPLE}", f"work_dir={copy}", *QUICK_RUN]
    expected = examples(system)
    detg(*run, "include_examples=true")
    assert examples(shutil.copytree(system, tmp_path / "moved")) == expected
    detg(*run)
    assert not list(system.glob("sentences*"))


def test_a_later_run_on_other_data_does_not_change_the_examples(copy, tmp_path, detg):
    expected, data = examples(copy / "systems/debt"), shutil.copytree(SAMPLE, tmp_path / "data")
    (own,) = (copy / "pairs").glob("*.bin")
    write_lines(data / "train.en", (f"{line} Yes." for line in read_lines(SAMPLE / "train.en")))
    detg("run", f"data={data}", f"work_dir={copy}", *QUICK_RUN, "system.name=other")
    shutil.rmtree(copy / "stages")
    assert examples(copy / "systems/debt") == expected != examples(copy / "systems/other")

    (other,) = set((copy / "pairs").glob("*.bin")) - {own}
    other.replace(own)
    with pytest.raises(DetgError, match="holds another system's training pairs"):
        examples(copy / "systems/debt")


def test_a_rerun_removes_the_pairs_from_a_released_system(copy, detg):
    system = copy / "systems/debt"
    shutil.rmtree(system)
    shutil.copytree(INPUTS / "released/0.2.0/debt", system)
    digests = {file.name: file_digest(file) for file in system.glob("[!.]*")}
    (system / ".published").write_text(json.dumps({"version": 2, "files": digests}))
    detg("run", f"data={SAMPLE}", f"work_dir={copy}", *QUICK_RUN)
    assert digests.keys() - {file.name for file in system.glob("[!.]*")} == {"sentences.bin"}


def test_no_byte_of_a_neural_system_names_a_local_folder(work):
    files = list(work.glob("systems/*/*"))
    assert {"prefix.pt", "prefix.log"} <= {file.name for file in files}
    for folder in (work.parent, SAMPLE.parent.parent):
        assert [file for file in files if bytes(folder) in file.read_bytes()] == []
