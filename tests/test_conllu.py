import gzip
import lzma
import random

import pytest
from support import INPUTS, SAVED_AS, random_tree

from fairseq_detg.errors import FileError
from fairseq_detg.text.conllu import format_tree, parse_trees, read_trees

AWKWARD = INPUTS / "awkward.conllu"


def word(number, head, form="x"):
    return f"{number}\t{form}\t_\tX\t_\t_\t{head}\tdep\t_\t_"


def test_awkward_trees():
    trees = list(read_trees(AWKWARD))
    assert len(trees) == 8
    assert trees[1].words == ["我", "们", "走"]
    assert trees[2].heads == [1, -1, 3, 1]
    assert trees[2].relations[3] == "parataxis"
    assert trees[3].heads == [3, 2, -1, 2]
    assert trees[4].words == ["#", "_", "|||", "是", "</s>", "<unk>"]
    assert trees[5].words[0] == "New York"
    assert trees[0].tags == ["PN", "VV", "NN"]
    assert trees[6].tags == ["PRON", "VERB", "NOUN"]


@pytest.mark.parametrize("form", [*SAVED_AS, "extra blank lines"])
def test_how_a_file_was_saved_does_not_matter(tmp_path, form):
    change = SAVED_AS.get(form, lambda text: "\n" + text.replace("\n\n", "\n\n\t\n\n"))
    (tmp_path / "a.conllu").write_bytes(change(AWKWARD.read_text("utf-8")).encode())
    assert list(read_trees(tmp_path / "a.conllu")) == list(read_trees(AWKWARD))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("xz", lzma)])
def test_compressed_files(tmp_path, suffix, module):
    path, packed = tmp_path / f"a.conllu.{suffix}", module.compress(AWKWARD.read_bytes())
    path.write_bytes(packed)
    assert list(read_trees(path)) == list(read_trees(AWKWARD))
    path.write_bytes(packed[:-30])
    with pytest.raises(FileError, match="cannot be decompressed"):
        list(read_trees(path))


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_other_encodings_are_refused(tmp_path, encoding):
    (tmp_path / "a").write_bytes(AWKWARD.read_text("utf-8").encode(encoding))
    with pytest.raises(FileError, match=r"line \d: .*UTF-8"):
        list(read_trees(tmp_path / "a"))


def test_only_lf_ends_a_line(tmp_path):
    (tmp_path / "a").write_bytes(f"# text = a\rb\u2028c\n{word(1, 0)}\n".encode())
    assert [tree.words for tree in read_trees(tmp_path / "a")] == [["x"]]


def test_accents_read_alike_however_they_are_composed(tmp_path):
    (tmp_path / "a").write_bytes(word(1, 0, "e\u0301").encode())
    assert next(read_trees(tmp_path / "a")).words == ["\u00e9"]


def test_an_empty_segment_keeps_its_place():
    lines = ["# newdoc", "", "# text = ", "", word(1, 0)]
    assert [len(tree) for tree in parse_trees(lines, "f")] == [0, 1]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([word(1, 0), word(2, 2)], "f, line 2: the heads form a cycle"),
        ([word(1, 2), word(2, 1)], "f, line 1: the heads form a cycle"),
        ([word(1, 0), word(2, 3)], "f, line 2: head 3 is out of range"),
        ([word(1, "_")], "f, line 1: the head '_' is not a word number"),
        ([word(1, -1)], "f, line 1: the head '-1' is not a word number"),
        ([word(1, 0, "")], "f, line 1: the word's form is empty"),
        ([word(1, 0), word(1, 0)], "f, line 2: .*blank line missing"),
        ([word(1, 0), "", word(2, 0)], "f, line 3: expected word number 1"),
        (["# text = x\r" + word(1, 0)], "f, line 1: a CR alone does not end a line"),
        (["我喜欢猫。"], "f, line 1: expected CoNLL-U's 10 tab-separated columns, found 1"),
        ([word(n + 1, n) for n in range(1001)], "f, line 1001: .*more than 1000 words"),
    ],
)
def test_broken_trees(lines, message):
    with pytest.raises(FileError, match=message):
        list(parse_trees(lines, "f"))


def test_written_trees_read_back():
    generator = random.Random(1)
    trees = [random_tree(generator, generator.randint(0, 9), "a#_ |") for _ in range(100)]
    assert list(parse_trees("\n".join(map(format_tree, trees)).split("\n"), "f")) == trees


@pytest.mark.parametrize("comment", [[], ["# text = something else"]])
def test_space_after_gives_the_text_that_no_comment_does(comment):
    def token(number, form, misc="_"):
        return word(number, 0, form)[:-1] + misc

    lines = [
        token(1, "(", "Gloss=x|SpaceAfter=No"),
        token("2-3", "zum", "SpaceAfter=No"),
        *(token(2, "zu"), token(3, "dem"), token(4, ")")),
        *(token("5-6", "don't"), token(5, "do"), token(6, "n't")),
        *(token(7, "6", "SpaceAfter=No"), token(8, ".5")),
    ]
    (tree,) = parse_trees([*comment, *lines], "f")
    assert tree.layout()[0] == "(zum) don't 6.5"
    (stored,) = parse_trees(format_tree(tree).split("\n"), "f")
    assert stored.layout() == tree.layout()


def test_a_text_that_the_words_spell_is_kept():
    lines = ["# text = a b", word(1, 0, "a")[:-1] + "SpaceAfter=No", word(2, 1, "b")]
    assert [tree.text for tree in parse_trees(lines, "f")] == ["a b"]
