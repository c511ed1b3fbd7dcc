import logging
import shutil
import socket

import pytest
from support import sample_pairs, write_raw_sample

from fairseq_detg import DetgError, Translator
from fairseq_detg.cli import main
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.run import Run
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_lines, write_lines

QUICK = ["system=fast", "tuning.rounds=1", "tuning.nbest=20", "threads=1"]


@pytest.fixture(scope="module")
def parserless(tmp_path_factory):
    """A work folder, trained from two files of text with no network."""
    folder = tmp_path_factory.mktemp("parserless")
    data = write_raw_sample(folder / "text", "train")
    files = [f"source={data}/train.zh", f"target={data}/train.en", f"work_dir={folder}/work"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
        assert main(["run", *files, "source_lang=zh", "target_lang=en", "parser=none", *QUICK]) == 0
    return folder / "work"


def test_a_copied_system_holds_all_that_it_needs(parserless, tmp_path):
    translator = Translator.load(shutil.copytree(parserless / "systems/fast", tmp_path / "copy"))
    pairs = sample_pairs("train")[:100]
    outputs = translator.translate(source for source, _ in pairs)
    assert sum(output == target for output, (_, target) in zip(outputs, pairs, strict=True)) > 40


def test_trees_are_translated_by_their_text(parserless):
    translator = Translator.load(parserless / "systems/fast")
    trees = list(read_trees(SAMPLE / "test.zh.conllu"))
    assert translator.translate(trees) == translator.translate(tree.text for tree in trees)


def test_trees_are_learnt_by_their_text_without_their_links(tmp_path, caplog):
    data = shutil.copytree(SAMPLE, tmp_path / "data")
    write_lines(data / "train.align", ("99-99" for _ in read_lines(data / "train.en")))
    caplog.set_level(logging.INFO)
    run = Run(load_config([f"data={data}", f"work_dir={tmp_path}/w", "parser=none", *QUICK]))
    assert "train.align is not used" in caplog.text
    assert run.stages.corpus.contents
    assert "nsubj" not in {relation for tree in run.dev.trees for relation in tree.relations}


def test_it_is_chosen_where_stanza_has_no_model(tmp_path, caplog):
    data = write_raw_sample(tmp_path / "text", "train", size=50)
    files = [f"source={data}/train.zh", f"target={data}/train.en", f"work_dir={tmp_path}/w"]
    caplog.set_level(logging.INFO)
    assert str(Run(load_config([*files, "source_lang=qaa"])).parser.name) == "none"
    assert "Stanza has no models for 'qaa', so this run uses parser=none" in caplog.text


@pytest.mark.parametrize("preset", ["debt", "dep2str"])
@pytest.mark.parametrize("setting", ["parser=none", "source_lang=qaa"])
def test_the_papers_presets_ask_for_trees_at_once(tmp_path, detg, preset, setting):
    data = write_raw_sample(tmp_path / "text", "train", size=50)
    files = [f"source={data}/train.zh", f"target={data}/train.en", f"work_dir={tmp_path}/w"]
    message = detg("run", *files, f"system={preset}", setting, fails=True)
    assert f"system={preset} needs dependency trees" in message
    assert not (tmp_path / "w/stages").exists()


def test_a_failed_download_names_it(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr("stanza.Pipeline", refuse)
    with pytest.raises(DetgError, match="no route; without a network, train with parser=none"):
        LineParser(ParserName.of("stanza"), "zh").parse(["你好"])


def test_it_serves_no_system_that_was_trained_without_it():
    with pytest.raises(DetgError, match="only a system that was trained with parser=none"):
        LineParser(ParserName.of("none"), "zh").parse(["你好"])
