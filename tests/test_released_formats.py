import pytest
from support import INPUTS

from fairseq_detg import Translator
from fairseq_detg.explain.explanation import explain
from fairseq_detg.text.conllu import read_trees

RELEASED = INPUTS / "released"
INPUT = ["--input", RELEASED / "input.conllu"]
# The first sentence has a number. Search now keeps it, where these systems link it to "my".
SYSTEMS = [
    f"0.2.0/{name}" for name in ("best", "debt", "debt_detg", "dep2str", "dep2str_tagcnn_incnn")
]


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_released_system_finds_and_scores_what_it_did(detg, name):
    def fields(text):
        rows = [line.split(" ||| ") for line in text.splitlines() if not line.startswith("0 ")]
        return [(row[0], row[1], row[4]) for row in rows], [float(row[3]) for row in rows]

    words, scores = fields(detg("translate", RELEASED / name, *INPUT, "--nbest", 2))
    then = fields((RELEASED / f"{name}.nbest").read_text("utf-8"))
    assert (words, scores) == (then[0], pytest.approx(then[1], abs=1e-4))


@pytest.mark.parametrize("name", SYSTEMS)
def test_casing_and_training_pairs_are_still_read(detg, name):
    then = (RELEASED / f"{name}.txt").read_text("utf-8")
    with_number, *others = detg("translate", RELEASED / name, *INPUT).splitlines()
    assert others == then.splitlines()[1:]
    assert "five" in with_number.split()
    first = next(explain(Translator.load(RELEASED / name), read_trees(INPUT[1]), 0, True))
    assert any(rule.example for rule in first.rules)
