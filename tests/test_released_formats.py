import json

import pytest
from support import INPUTS

VERSION_1 = INPUTS / "version1"


@pytest.mark.parametrize("name", ["debt_detg", "dep2str_tagcnn"])
def test_a_version_1_system_translates_as_it_did(detg, name):
    def fields(text):
        rows = [line.split(" ||| ") for line in text.splitlines()]
        return [(row[0], row[1], row[4]) for row in rows], [float(row[3]) for row in rows]

    command = [VERSION_1 / name, "--input", VERSION_1 / "input.conllu"]
    words, scores = fields(detg("translate", *command, "--nbest", 2))
    then = fields((VERSION_1 / f"{name}.nbest").read_text("utf-8"))
    assert (words, scores) == (then[0], pytest.approx(then[1], abs=1e-4))
    assert detg("translate", *command).islower()
    first = json.loads(detg("explain", *command, "--json").splitlines()[0])
    assert {rule["example"] for rule in first["rules"]} == {None}
