import logging
import random
import shutil
import socket
from dataclasses import replace

import pytest
from support import aligned, sample_pairs, write_raw_sample

from fairseq_detg import DetgError, Translator
from fairseq_detg.cli import main
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.run import Run
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_lines, write_lines
from fairseq_detg.text.tree import Tree

QUICK = ["system=fast", "tuning.rounds=1", "tuning.nbest=20", "threads=1"]


@pytest.fixture(scope="module")
def parserless(tmp_path_factory):
    """A work folder, trained from two files of text with no network."""
    folder = tmp_path_factory.mktemp("parserless")
    data = write_raw_sample(folder / "text", "train")
    files = [f"source={data}/train.zh", f"target={data}/train.en", f"work_dir={folder}/work"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
        assert main(["run", *files, "source_lang=zh", "target_lang=en", *QUICK]) == 0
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


def trained_on(lines, folder):
    name = ParserName.of("none")
    LineParser(name, "qaa").train(lines, folder / "parser.bin")
    return LineParser(name, "qaa", learnt=StoredFile.of(folder / "parser.bin"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("这个问题十分重要𠀀。", "这个 问题 十分 重要 𠀀 。"),
        ("有三百二十万", "有 三百 二十 万"),
        ("ภาษาไทยง่าย 25 บาท", "ภาษา ไทย ง่าย 25 บาท"),
        ("यह किताब है।", "यह किताब है ।"),
        ("Ọjọ́ dára, می\u200cروم!", "Ọjọ́ dára , می\u200cروم !"),
    ],
)
def test_the_words_of_any_script_spell_their_line(tmp_path, line, words):
    (tree,) = trained_on(["one"], tmp_path).parse([line])
    assert (tree.words, tree.text) == (words.split(), line)
    assert tree.spells_text()


def test_known_words_take_their_usual_case_and_hang_on_the_end_of_their_clause(tmp_path):
    parser = trained_on(["The cat saw Tom.", "Tom saw the getname."], tmp_path)
    (tree,) = parser.parse(["The CAT, tom saw getName Zebra."])
    assert tree.text == "the cat, Tom saw getName Zebra."
    assert tree.heads == [2, 2, 7, 7, 7, 7, 7, -1]
    assert tree.spells_text()


def test_words_with_like_neighbours_get_one_tag(tmp_path):
    nouns, verbs = ([f"{stem}{k}" for k in range(80)] for stem in ("noun", "verb"))
    parser = trained_on(
        [f"the {a} will {b} now" for a, b in zip(nouns, verbs, strict=True)], tmp_path
    )
    (tree,) = parser.parse(["noun78 noun79 verb78 verb79"])
    assert tree.tags[0] == tree.tags[1] != tree.tags[2] == tree.tags[3]


def test_words_that_occur_once_are_aligned_by_their_stems():
    generator = random.Random(1)
    rows = [generator.sample("abcdefghijkl", 4) for _ in range(150)]
    sources = [[f"{stem * 6}{k}" for stem in row] for k, row in enumerate(rows)]
    orders = [generator.sample(range(4), 4) for _ in rows]
    targets = [
        [f"{'mnopqrstuvwx'[ord(row[at]) - ord('a')] * 6}{k}" for at in order]
        for k, (row, order) in enumerate(zip(rows, orders, strict=True))
    ]
    expected = [sorted((at, place) for place, at in enumerate(order)) for order in orders]
    found = aligned(sources, targets)
    right = sum(len({*links} & {*own}) for links, own in zip(found, expected, strict=True))
    assert right > 0.8 * 4 * len(rows)


def test_spelling_changes_neither_the_translation_nor_the_glossary(parserless):
    translator = Translator.load(parserless / "systems/fast", glossary={"圖書館": "Bookhouse"})
    usual, other = translator.translate(["我们喜欢这个图书馆吗？", "我們喜\u200e歡這個圖書館嗎?"])
    assert other == usual
    assert "Bookhouse" in usual


def test_clitics_are_words_of_their_own(tmp_path):
    hosts = [f"ami{letter}" for letter in "abcdefghijklmnopqrst"]
    (tree,) = trained_on([f"l’{host} et {host}" for host in hosts], tmp_path).parse(["L’Europe"])
    assert tree.words == ["l’", "Europe"]


def test_a_line_in_capitals_comes_out_in_capitals(tmp_path, detg):
    lines = [target for _, target in sample_pairs("train")[:200]]
    for name in ("source", "target"):
        write_lines(tmp_path / name, lines)
    files = [f"source={tmp_path}/source", f"target={tmp_path}/target", f"work_dir={tmp_path}/w"]
    detg(
        "run", *files, "source_lang=en", "target_lang=en", "parser=none", *QUICK, "tuning.rounds=0"
    )
    translator = Translator.load(tmp_path / "w/systems/fast")
    given = ["<b>I DON’T KNOW</b> %s", "I Don't Know What You Like"]
    assert translator.translate(given) == ["<b>I DON'T KNOW</b> %s", "I don't know what you like"]
    stored = replace(Tree.empty("I know you"), in_capitals=True)
    assert translator.translate([stored]) == ["I KNOW YOU"]
