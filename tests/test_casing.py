import pytest

from fairseq_detg.text.casing import NO_CASING, PLACEHOLDER, Casing

TEXT = 5 * [
    "The new iPhone is a new thing, and I’m told that it is new.",
    "We met Mr. Wang in New York and the U.S. army.",
    'He said: "The cat is here." Then the cat left, the end.',
    "Thank you. We thank the cat.",
]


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
    Casing.learn(TEXT).save(tmp_path)
    assert Casing.load(tmp_path).restore(line.lower()) == line


def test_fixed_text_changes_only_where_it_may():
    line = f"{PLACEHOLDER} left. {PLACEHOLDER} met {PLACEHOLDER}."
    kept = [("www.a.org", False), ("the cat", True), ("wang", True)]
    assert Casing.learn(TEXT).restore(line, kept) == "www.a.org left. The cat met wang."


def test_text_without_capitals_gives_output_without():
    for casing in (Casing.learn(map(str.lower, TEXT)), NO_CASING):
        assert casing.restore('"i met wang! the end."') == '"i met wang! the end."'
