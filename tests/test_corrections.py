"""Corrections apply at once, can be undone, and are never lost."""

import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import SMALL_RUN, SYSTEMS

from fairseq_detg import DetgError, Translator
from fairseq_detg.decoder.corrections.store import CORRECTIONS_FILE, Lesson, Store
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.conllu import read_trees

LINES = ["我喜欢猫。", "他有3本书。", "我们明天去北京。", "他喜欢猫。"]


@pytest.fixture
def translator(system):
    return Translator.load(system)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("他有3本书。", "He owns 3 hardbacks."),
        ("他有 3 本书。", "He owns 3 hardbacks."),
        ("他有3本书", "He owns 3 hardbacks"),
        ("他有3本书？", "He owns 3 hardbacks?"),
        ("他有250本书！", "He owns 250 hardbacks!"),
        ("  - 他有3本书。", "  - He owns 3 hardbacks."),
    ],
)
def test_a_source_gets_its_correction(translator, source, expected):
    translator.learn([("他有3本书。", "He owns 3 hardbacks.")])
    assert translator.translate([source]) == [expected]


def test_numbers_keep_their_roles(translator):
    translator.learn([("他有13本书和24只猫。", "24 cats and 13 books are his.")])
    assert translator.translate(["他有24本书和57只猫。"]) == ["57 cats and 24 books are his."]


def test_a_number_that_the_correction_lacks_is_not_lost(translator):
    translator.learn([("他有12本书。", "He has a dozen books.")])
    same, other = translator.translate(["他有12本书。", "他有35本书。"])
    assert same == "He has a dozen books."
    assert "35" in other


def test_a_new_word_is_used_in_other_sentences(translator):
    translator.learn([("我喜欢鸭嘴兽。", "I like platypuses.")])
    assert translator.translate(["他喜欢鸭嘴兽。"]) == ["He likes platypuses."]


@pytest.mark.parametrize("preset", SYSTEMS)
def test_every_preset_obeys_a_ban(work, tmp_path, preset):
    translator = Translator.load(shutil.copytree(work / "systems" / preset, tmp_path / "system"))
    trees = [tree for tree in read_trees(SAMPLE / "train.zh.conllu") if "猫" in tree.words][:4]
    before = translator.translate(trees)
    assert all(re.search(r"\bcats?\b", line) for line in before)
    numbers = [translator.ban("猫", word) for word in ("cat", "cats")]
    assert not any(re.search(r"\bcats?\b", line) for line in translator.translate(trees))
    translator.undo(*numbers)
    assert translator.translate(trees) == before


def test_an_edit_prevails_over_the_usual_word(translator):
    assert translator.translate(["他喜欢猫。"]) == ["He likes cat."]
    translator.learn([("我喜欢猫。", "I like felines.")])
    assert translator.translate(["他喜欢猫。"]) == ["He likes felines."]


def test_the_newest_correction_prevails_until_it_is_undone(translator):
    before = translator.translate(LINES)
    first, second = translator.learn([(LINES[0], "Cats please me."), (LINES[0], "I adore cats.")])
    assert translator.translate(LINES[:1]) == ["I adore cats."]
    translator.undo(second)
    assert translator.translate(LINES[:1]) == ["Cats please me."]
    translator.undo(first)
    assert translator.translate(LINES) == before


def test_a_ban_stops_one_translation_of_one_source(translator):
    assert "Beijing" in translator.translate(LINES[2:3])[0]
    translator.learn([("我喜欢首都。", "I like Beijing.")])
    translator.ban("北京", "beijing")
    banned, other = translator.translate([LINES[2], "我喜欢首都。"])
    assert "Beijing" not in banned
    assert other == "I like Beijing."


def test_a_ban_overrules_an_earlier_correction_but_not_a_later_one(translator):
    translator.learn([(LINES[0], "I like felines.")])
    translator.ban("猫", "felines")
    assert "felines" not in translator.translate(LINES[:1])[0]
    translator.learn([(LINES[0], "I adore felines.")])
    assert translator.translate(LINES[:1]) == ["I adore felines."]


def test_the_commands(system, tmp_path, detg):
    pairs, source = tmp_path / "pairs.csv", tmp_path / "source.zh"
    pairs.write_text('\ufeffen,zh\r\n"Cats, yes.",我喜欢猫。\r\n\r\n,你好。\r\n', "utf-8")
    source.write_text("我喜欢猫。\n", "utf-8")
    trained = {file: file.read_bytes() for file in system.iterdir()}
    detg("learn", system, "--input", pairs)
    detg("learn", system, "你好。", "Hi.")
    detg("ban", system, "狗", "dog")
    listed = ["1\tpair\t我喜欢猫。\tCats, yes.", "2\tpair\t你好。\tHi.", "3\tban\t狗\tdog"]
    assert detg("corrections", system).splitlines() == listed
    assert detg("translate", system, "--input", source) == "Cats, yes.\n"
    assert "correction" in detg("explain", system, "我喜欢猫。")

    assert "no correction 9" in detg("corrections", system, "--undo", "1", "9", fails=True)
    detg("corrections", system, "--undo", "1-2")
    assert detg("corrections", system).splitlines() == listed[2:]
    assert b"Cats, yes." not in (system / CORRECTIONS_FILE).read_bytes()
    assert all(file.read_bytes() == data for file, data in trained.items())


@pytest.mark.parametrize("pair", [("", "Hi."), ("你好。", " "), ("你好。", "word " * 2000)])
def test_a_bad_pair_stores_nothing(translator, pair):
    with pytest.raises(DetgError):
        translator.learn([(LINES[0], "Fine."), pair])
    assert translator.corrections() == []


def test_a_loaded_system_sees_what_another_one_learns(system, translator):
    translator.translate(LINES)
    Translator.load(system).learn([(LINES[0], "Cats please me.")])
    assert translator.translate(LINES[:1]) == ["Cats please me."]


def test_two_writers_lose_nothing(tmp_path):
    def write(name):
        store = Store(tmp_path)
        return [store.add([Lesson("ban", name, str(k), [("key", name)])])[0] for k in range(15)]

    with ThreadPoolExecutor(2) as pool:
        numbers = [*pool.map(write, "ab")]
    stored = {each.number: each[2:] for each in Store(tmp_path).list()}
    assert stored == {
        number: (name, str(k))
        for name, own in zip("ab", numbers, strict=True)
        for k, number in enumerate(own)
    }
    assert len(stored) == 30


KILLED_WRITER = """
import os, pathlib, signal, sys
from fairseq_detg.decoder.corrections.store import Lesson, Store

def lessons():  # more than SQLite's cache holds, so that the file itself is changed
    yield from (Lesson("ban", "x" * 10_000, "y", []) for _ in range(500))
    os.kill(os.getpid(), signal.SIGKILL)

Store(pathlib.Path(sys.argv[1])).add(lessons())
"""


def test_a_kill_while_writing_keeps_the_earlier_corrections(system, translator):
    translator.learn([(LINES[0], "Cats please me.")])
    killed = subprocess.run([sys.executable, "-c", KILLED_WRITER, system], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert (system / CORRECTIONS_FILE).stat().st_size > 1_000_000
    assert translator.translate(LINES[:1]) == ["Cats please me."]
    assert len(translator.corrections()) == 1


def test_corrections_outlive_a_new_run_and_do_not_change_its_scores(work, tmp_path, detg):
    copy = shutil.copytree(work, tmp_path / "work", symlinks=True)
    system, output = copy / "systems/fast", copy / "outputs/fast/test.txt"
    source = next(read_trees(SAMPLE / "test.zh.conllu")).written()
    weights = (system / "system.json").read_text("utf-8")
    detg("learn", system, source, "Corrected.")
    detg("run", f"data={SAMPLE}", f"work_dir={copy}", "system=fast", *SMALL_RUN, "tuning.rounds=0")
    assert (system / "system.json").read_text("utf-8") != weights
    assert Translator.load(system).translate([source]) == ["Corrected."]
    assert "Corrected." not in output.read_text("utf-8")


def test_a_damaged_or_newer_file_is_refused_by_name(system, translator, detg):
    translator.ban("狗", "dog")
    file = system / CORRECTIONS_FILE
    connection = sqlite3.connect(file)
    connection.execute("PRAGMA user_version = 2")
    connection.close()
    assert "version" in detg("corrections", system, fails=True)
    file.write_text("not a database, but long enough to have a header" * 9)
    assert CORRECTIONS_FILE in detg("explain", system, "我喜欢猫。", fails=True)
