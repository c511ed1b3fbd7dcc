import json

import pytest
from support import INPUTS

RELEASED = INPUTS / "released"
INPUT = ["--input", RELEASED / "input.conllu"]
FIRST = ["0.1.0/debt_detg", "0.1.0/dep2str_tagcnn"]
SECOND = ["0.2.0/best", "0.2.0/debt", "0.2.0/dep2str"]


def examples(detg, name):
    first = json.loads(detg("explain", RELEASED / name, *INPUT, "--json").splitlines()[0])
    return [rule["example"] for rule in first["rules"]]


@pytest.mark.parametrize("name", FIRST + SECOND)
def test_a_released_system_finds_and_scores_what_it_did(detg, name):
    def fields(text):
        rows = [line.split(" ||| ") for line in text.splitlines()]
        return [(row[0], row[1], row[4]) for row in rows], [float(row[3]) for row in rows]

    words, scores = fields(detg("translate", RELEASED / name, *INPUT, "--nbest", 2))
    then = fields((RELEASED / f"{name}.nbest").read_text("utf-8"))
    assert (words, scores) == (then[0], pytest.approx(then[1], abs=1e-4))


@pytest.mark.parametrize("name", FIRST)
def test_the_first_release_has_no_casing_and_no_training_pairs(detg, name):
    assert detg("translate", RELEASED / name, *INPUT).islower()
    assert set(examples(detg, name)) == {None}


@pytest.mark.parametrize("name", SECOND)
def test_casing_and_training_pairs_are_still_read(detg, name):
    then = (RELEASED / f"{name}.txt").read_text("utf-8")
    assert detg("translate", RELEASED / name, *INPUT) == then
    assert any(examples(detg, name))
