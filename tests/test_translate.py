import json
import pickle
import shutil
import subprocess
import sys

import pytest
import torch
from support import INPUTS, SYSTEMS

from fairseq_detg.decoder.system import System
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.tree import Tree

DEV, AWKWARD = SAMPLE / "dev.zh.conllu", INPUTS / "awkward.conllu"


@pytest.fixture(params=SYSTEMS)
def system(request, work):
    return work / "systems" / request.param


@pytest.fixture
def copy(work, tmp_path):
    return shutil.copytree(work / "systems/debt_detg", tmp_path / "moved")


def test_threads_and_batch_size_change_nothing(system, detg):
    def output(threads, size):
        options = ["--nbest", 5, "--threads", threads, "--batch-size", size]
        return detg("translate", system, "--input", DEV, *options)

    assert output(1, 1) == output(2, 7) == output(5, 1000)


def test_nbest_lists_are_distinct_sorted_and_weighted(system, detg):
    weights = json.loads((system / "system.json").read_bytes())["weights"]
    lists = {}
    for path in (DEV, AWKWARD):
        for line in detg("translate", system, "--input", path, "--nbest", 30).splitlines():
            segment, words, features, score, links = line.split(" ||| ")
            names, values = features.split()[::2], map(float, features.split()[1::2])
            total = sum(weights[name[:-1]] * v for name, v in zip(names, values, strict=True))
            assert total == pytest.approx(float(score), abs=1e-4)
            assert max(int(link.split("-")[1]) for link in links.split()) < len(words.split())
            lists.setdefault((path, segment), []).append((words, float(score)))
    assert len(lists) == 88
    for found in lists.values():
        words, scores = zip(*found, strict=True)
        assert len(set(words)) == len(words)
        assert list(scores) == sorted(scores, reverse=True)


def test_one_line_for_each_segment(system, detg, tmp_path):
    (tmp_path / "in").write_bytes(b"# text =\n\n" + AWKWARD.read_bytes())
    detg("translate", system, "--input", tmp_path / "in", "--output", tmp_path / "out")
    empty, *lines, end = (tmp_path / "out").read_text("utf-8").split("\n")
    assert (empty, end, len(lines)) == ("", "", 8)
    assert all(lines)
    assert "New York" in lines[5]


def test_every_output_word_is_traced_to_a_rule(system, detg):
    traces = map(json.loads, detg("translate", system, "--input", DEV, "--trace").splitlines())
    lines = detg("translate", system, "--input", DEV).splitlines()
    for trace, line in zip(traces, lines, strict=True):
        assert trace["text"] == line
        written = [word for rule in trace["rules"] for word in rule["target"]]
        assert sorted(written) == sorted(trace["words"])


@pytest.mark.parametrize("count", [3, 11])
def test_the_shards_joined_equal_the_whole(work, detg, count):
    command = ["translate", work / "systems/fast", "--input", AWKWARD, "--nbest", 2]
    shards = [detg(*command, "--num-shards", count, "--shard-id", k) for k in range(count)]
    assert "".join(shards) == detg(*command) != max(shards, key=len)


def test_another_tag_set_is_refused(work, detg, tmp_path):
    tags = ["PRP", "VBZ", "NN", "RB", "."]
    tree = Tree(list("我爱猫呀。"), ["X"] * 5, tags, [1, -1, 1, 1, 1], ["dep"] * 5)
    write_lines(tmp_path / "in", [format_tree(tree)] * 3)
    command = ["translate", work / "systems/debt", "--input", tmp_path / "in"]
    message = detg(*command, fails=True)
    assert "in: 80% of the words have tags that the system has never seen (PRP VBZ RB .)" in message
    assert detg(*command, "--any-tags").count("\n") == 3


@pytest.mark.parametrize("heads", [[*range(1, 250), -1], [125] * 125 + [-1] + [125] * 124])
def test_very_deep_and_very_wide_trees(system, detg, tmp_path, heads):
    words = [chr(0x3400 + number) for number in range(250)]
    tree = Tree(words, ["X"] * 250, ["_"] * 250, heads, ["dep"] * 250)
    write_lines(tmp_path / "in", [format_tree(tree)])
    output = detg("translate", system, "--input", tmp_path / "in")
    if system.name in ("best", "fast"):  # these transliterate
        assert len(output.split()) == 250
    else:
        assert sorted(output) == ["\n", *words]


def test_a_moved_system_translates_as_the_run_did(work, copy, detg):
    expected = (work / "outputs/debt_detg/test.txt").read_text("utf-8")
    assert detg("translate", copy, "--input", SAMPLE / "test.zh.conllu") == expected


def test_a_count_based_system_reads_a_pipe_without_importing_torch(work):
    script = (
        "import sys; from fairseq_detg.cli import main; main(sys.argv[1:]); "
        "assert not {'fairseq', 'torch'} & set(sys.modules)"
    )
    command = [sys.executable, "-c", script, "translate", work / "systems/debt"]
    done = subprocess.run(command, input=AWKWARD.read_bytes(), capture_output=True, check=True)
    assert done.stdout.count(b"\n") == 8


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("broken-cycle.conllu", "broken-cycle.conllu, line 7: the heads form a cycle"),
        ("broken-head.conllu", "broken-head.conllu, line 7: head 7 is out of range"),
        ("absent.conllu", "absent.conllu: No such file"),
    ],
)
def test_bad_input_is_named_and_spoils_no_file(work, detg, tmp_path, name, message):
    (tmp_path / "out").write_text("kept")
    options = ["--input", INPUTS / name, "--output", tmp_path / "out"]
    assert message in detg("translate", work / "systems/debt", *options, fails=True)
    assert (tmp_path / "out").read_text() == "kept"


@pytest.mark.parametrize(
    "name",
    [
        "rules.bin",
        "lm.bin",
        "vocabularies.bin",
        "casing.bin",
        "spacing.bin",
        "detg.pt",
        "system.json",
    ],
)
def test_a_truncated_file_is_named(copy, detg, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-200])
    assert f"moved/{name}" in detg("translate", copy, "--input", DEV, fails=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"beam": 100', '"beam": 0', "search.beam must be a positive"),
        ('"target_words"', '"words"', "the weights must be these"),
        ('"edge_counts"', '"counts"', "no feature named 'counts'"),
    ],
)
def test_a_bad_manifest_is_named(copy, detg, old, new, message):
    manifest = copy / "system.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert message in detg("translate", copy, "--input", DEV, fails=True)


def test_a_checkpoint_cannot_choose_a_foreign_architecture(copy, detg):
    torch.save({"cfg": {"model": {"_name": "wav2vec2"}}, "model": {}}, copy / "detg.pt")
    (copy / "detg.bin").unlink()
    System.load(copy).save(copy)  # whoever made the checkpoint can list it too
    assert "'wav2vec2' is not a scorer" in detg("translate", copy, "--input", DEV, fails=True)


def test_a_checkpoint_cannot_run_code(copy, detg, tmp_path):
    class Toucher:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    (copy / "detg.pt").write_bytes(pickle.dumps(Toucher(), protocol=2))
    (copy / "detg.bin").unlink()
    System.load(copy).save(copy)
    assert "detg.pt: the checkpoint is damaged" in detg(
        "translate", copy, "--input", DEV, fails=True
    )
    assert not (tmp_path / "touched").exists()
