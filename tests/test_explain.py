import json

import pytest
from support import INPUTS, SYSTEMS, Page

from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.tree import Tree

TEST = SAMPLE / "test.zh.conllu"
LEARNT = {"word", "deletion", "phrase", "fragment", "lexical_edge"}


@pytest.mark.parametrize("name", SYSTEMS)
def test_an_explanation_accounts_for_the_translation(work, detg, name):
    system, examples = work / "systems" / name, 0
    lines = detg("explain", system, "--input", TEST, "--json", "--examples").splitlines()
    outputs = detg("translate", system, "--input", TEST).splitlines()
    for found, output in zip(map(json.loads, lines), outputs, strict=True):
        assert found["text"] == output
        assert sum(s["score"] for s in found["shares"]) == pytest.approx(found["score"], abs=1e-4)
        for other in found["runners_up"]:
            behind = sum(other["differences"].values())
            assert behind == pytest.approx(other["score"] - found["score"], abs=1e-4)
        for position, word in enumerate(found["words"]):
            assert position in found["rules"][word["word_rule"]]["positions"]
            assert (word["edge_rule"] is None) == (word["head"] < 0)
            if word["head"] >= 0:
                assert position in found["rules"][word["edge_rule"]]["positions"]
        for rule in (rule for rule in found["rules"] if rule["kind"] in LEARNT):
            examples += 1
            sides = ["source"] if rule["kind"] == "lexical_edge" else ["source", "target"]
            for side in sides:
                words = {word for word in rule[side].split() if word[0] not in "[←─∅"}
                assert words <= set(rule["example"][side])
    assert examples > 40


def test_the_terminal_shows_every_part(raw_work, detg, tmp_path):
    (tmp_path / "g").write_text("猫\tFelix\n", "utf-8")
    options = ["--glossary", tmp_path / "g", "--examples", "我喜欢猫。", ""]
    text = detg("explain", raw_work / "systems/debt", *options)
    assert text.startswith("我喜欢猫。\n")
    for part in ("└─ ", "glossary", "Felix", "from: ", "language_model", "runner-up"):
        assert part in text


def test_users_text_stays_text(work, detg, tmp_path):
    words = ["<script>alert(1)</script>", "和", '"><img src=x>', "和", "\x1b[2J"]
    tree = Tree(words, ["X"] * 5, ["<b>"] * 5, [-1, 0, 1, 2, 3], ['"<i>'] * 5)
    write_lines(tmp_path / "in.conllu", [format_tree(tree), "# text =\n"])
    with (tmp_path / "in.conllu").open("ab") as file:
        file.write((INPUTS / "awkward.conllu").read_bytes())
    command = ["explain", work / "systems/debt", "--input", tmp_path / "in.conllu", "--any-tags"]
    assert "\x1b" not in detg(*command)
    detg(*command, "--output", tmp_path / "page.html")
    page = Page((tmp_path / "page.html").read_text("utf-8"))
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "b", "i", "link"}
    assert words[0] in page.text
    targets = {value for name, value in page.attributes if name in ("href", "src")}
    assert targets <= {f"#{value}" for name, value in page.attributes if name == "id"}
