import os
import shutil

import pytest
import torch
from support import INPUTS, printed
from tools import finish_tools, run_tool, start_tool

from fairseq_detg.errors import FileError
from fairseq_detg.tasks.generator import find_system
from fairseq_detg.text.conllu import format_tree, read_trees
from fairseq_detg.text.lines import read_lines, write_lines

pytestmark = pytest.mark.slow


def test_every_sentence_comes_out_as_from_detg_translate(work, tmp_path, detg):
    data, system = shutil.copytree(work / "data", tmp_path / "data"), work / "systems/debt_detg"
    trees = list(read_trees(data / "test.conllu"))
    assert len(trees) == 20
    write_lines(data / "one.conllu", map(format_tree, trees[:1]))
    write_lines(data / "three.conllu", map(format_tree, trees[:3]))
    shutil.copy(INPUTS / "awkward.conllu", data)
    options = ["--task", "detg_edges", "--path", system / "detg.pt", "--system", system]
    sets = {"one": 1, "three": 3, "test": 20, "awkward": 8}
    logs = finish_tools(
        *(start_tool("fairseq-generate", data, *options, "--gen-subset", s, cwd=data) for s in sets)
    )
    for (name, count), log in zip(sets.items(), logs, strict=True):
        expected = detg("translate", system, "--input", data / f"{name}.conllu").splitlines()
        assert len(expected) == count
        assert printed(log, "D") == expected
    copied = printed(logs[-1], "H")
    assert {"|||", "</s>", "<unk>"} <= set(copied[4].split())
    assert "New York" in copied[5]


def test_a_count_based_system_with_nbest_and_alignments(work, tmp_path, detg):
    log = run_tool(
        "fairseq-generate",
        *(work / "data", "--task", "detg_edges", "--path", work / "data/no_scorer.pt"),
        *("--nbest", 2, "--print-alignment", "--batch-size", 7),
        cwd=tmp_path,
    )
    lines = detg(
        "translate", work / "systems/debt", "--input", work / "data/test.conllu", "--nbest", 2
    )
    fields = [line.split(" ||| ") for line in lines.splitlines()]
    assert printed(log, "H") == [row[1] for row in fields]
    assert printed(log, "A") == [row[4] for row in fields]


def test_shards_together_hold_every_sentence_once(work, tmp_path, detg):
    options = ["--task", "prefix_lm", "--path", work / "systems/best/prefix.pt", "--batch-size", 3]
    shards = (["--num-shards", 2, "--shard-id", shard] for shard in (0, 1))
    logs = finish_tools(
        *(start_tool("fairseq-generate", work / "data", *options, *s, cwd=tmp_path) for s in shards)
    )
    assert all(printed(log, "D") for log in logs)
    assert printed("".join(logs), "D") == list(read_lines(work / "outputs/best/test.txt"))


def test_a_mix_of_scorers(work, tmp_path, detg):
    system = work / "systems/dep2str_tagcnn_incnn"
    os.symlink(system, tmp_path / "s")
    options = ["--task", "joint_lm", "--path", "s/incnn.pt:s/tagcnn.pt", "--gen-subset", "dev"]
    log = run_tool("fairseq-generate", work / "data", *options, cwd=tmp_path)
    expected = detg("translate", system, "--input", work / "data/dev.conllu")
    assert printed(log, "D") == expected.splitlines()


def test_a_checkpoint_from_another_corpus_is_refused(work, tmp_path, detg):
    system = shutil.copytree(work / "systems/dep2str_tagcnn_incnn", tmp_path / "system")
    state = torch.load(system / "incnn.pt", weights_only=True)
    state["model"]["fingerprint"] += 1
    torch.save(state, system / "incnn.pt")
    dev = [work / "data/dev.conllu", work / "data/dev.ref"]
    message = detg("tune", system, *dev, "--scorers", "tagcnn", "incnn", fails=True)
    assert "incnn.pt: the checkpoint was trained on another corpus" in message

    options = ["--task", "joint_lm", "--path", "incnn.pt:tagcnn.pt"]
    _, log = start_tool("fairseq-generate", work / "data", *options, cwd=system).finish()
    assert log.endswith("trained on another corpus: the vocabularies differ\n")
    assert "Traceback" not in log


def test_the_system_is_found_by_its_scorers(work):
    assert find_system(work / "data", {"detg"}, "dep2str", None).name == "debt_detg"
    assert find_system(work / "data", set(), "dep2str", None).name == "dep2str"
    with pytest.raises(FileError, match=r"detg run .*'system.scorers=\[detg,incnn\]'"):
        find_system(work / "data", {"detg", "incnn"}, "edges", None)
    with pytest.raises(FileError, match="no weights here were tuned"):
        find_system(work / "data", {"detg"}, "edges", work / "systems/debt")
