import pytest

from fairseq_detg.text.casing import NO_CASING, PLACEHOLDER, Casing
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.pieces import Piece, join

TEXT = 5 * [
    "The new iPhone is a new thing, and I’m told that it is new.",
    "We met Mr. Wang in New York and the U.S. army.",
    'He said: "The cat is here." Then the cat left, the end.',
    "Thank you. We thank the cat.",
]


def learn(lines):
    return Casing.learn(lines, LetterCase.of(lines))


def restore(casing, line, kept=()):
    first, *rest = line.split(" ")
    return join(casing.restore([Piece("", first), *(Piece(" ", word) for word in rest)], kept))


@pytest.mark.parametrize(
    "line",
    [
        "The cat is in New York. I'm new! Thank Mr. Wang",
        "iPhone is the U.S. thing... and unseen words stay",
        'Unseen. He said: "The end," the cat said.',
        '("The cat") 3 cats',
        "3 cats",
    ],
)
def test_case_is_restored(tmp_path, line):
    learn(TEXT).save(tmp_path)
    assert restore(Casing.load(tmp_path), line.lower()) == line


def test_fixed_text_changes_only_where_it_may():
    line = f"{PLACEHOLDER} left. {PLACEHOLDER} met {PLACEHOLDER}."
    kept = [("www.a.org", False), ("the cat", True), ("wang", True)]
    assert restore(learn(TEXT), line, kept) == "www.a.org left. The cat met wang."


def test_text_without_capitals_gives_output_without():
    for casing in (learn([*map(str.lower, TEXT)]), NO_CASING):
        assert restore(casing, '"i met wang! the end."') == '"i met wang! the end."'


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (["Bu ılık su İzmir ve Irak için iyi."], "İyi su. Ilık su İzmir ve Irak için."),
        (["Het ijs is koud.", "IJs is water.", "In het water."], "IJzer is koud. In het ijs."),
        (["Er is ijs.", "Ijs is water."], "Ijzer is water."),
        (["Die Straße ist groß."], "Die Straße ist groß."),
        (["Ήρθε ο Κώστας."], "Ο Κώστας ήρθε."),
        (["Il voit M. Roy et M. Li.", "Il m’a vu."], "Il m’a vu et M. Li."),
        (["Cats, dogs etc. are here. We are."], "Cats etc. are here. We are."),
    ],
)
def test_case_follows_the_language(tmp_path, text, line):
    learn(3 * text).save(tmp_path)
    casing = Casing.load(tmp_path)
    assert restore(casing, casing.case.lower(line)) == line


def test_lower_case_and_capitals():
    turkish, other = (
        LetterCase.of(["ılık bir su"]),
        LetterCase.of(["Yıldız", *5 * ["it is in this list"]]),
    )
    assert turkish.lower("IŞIK İyi") == "ışık iyi"
    assert turkish.upper("ışık iyi") == "IŞIK İYİ"
    assert other.lower("It Straße ΟΔΟΣ") == "it straße οδος"
    assert other.upper("it straße οδός é") == "IT STRASSE ΟΔΟΣ É"
