import random
import shutil
import subprocess
import sys

import pytest
from support import SMALL_RUN, random_tree, sample_pairs, write_raw_sample

from fairseq_detg import Translator
from fairseq_detg.errors import FileError
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.distillation import distil_parser


def student_of(trees, folder):
    distil_parser(trees, folder / "parser.bin")
    file = StoredFile.of(folder / "parser.bin")
    return LineParser(ParserName.of("distilled"), "und", learnt=file)


def chain(words, text="", contractions=None):
    size = len(words)
    tags = ["PUNCT" if word in ".," else "X" for word in words]
    columns = words, tags, ["_"] * size, [*range(1, size), -1], ["dep"] * (size - 1) + ["root"]
    return Tree(*columns, text, contractions or {})


def test_it_finds_most_of_the_words_and_edges_of_new_sentences(tmp_path):
    def items(trees):
        words, edges = set(), set()
        for number, tree in enumerate(trees):
            places = [(number, *place) for place in tree.layout()[1]]
            words.update(places)
            heads = ([*places, None][head] for head in tree.heads)
            edges.update(zip(places, tree.tags, heads, tree.relations, strict=True))
        return words, edges

    parser = student_of(read_trees(SAMPLE / "train.zh.conllu"), tmp_path)
    right = list(read_trees(SAMPLE / "dev.zh.conllu"))
    found = items(parser.parse([tree.text for tree in right]))
    words, edges = (len(a & b) / len(b) for a, b in zip(found, items(right), strict=True))
    assert words > 0.95 and edges > 0.8


def test_any_line_gets_one_tree_that_spells_it_in_any_batch(tmp_path):
    generator = random.Random(1)
    teacher = [random_tree(generator, generator.randint(1, 9)) for _ in range(200)]
    parser = student_of(teacher, tmp_path)
    pieces = [*"abcd,.猫é😀", " ", "\u0301", "3"]
    lines = [" ".join("".join(generator.choices(pieces, k=size)).split()) for size in range(120)]
    trees = parser.parse(lines)
    assert trees == [tree for line in lines for tree in parser.parse([line])]
    for tree, line in zip(trees, lines, strict=True):
        assert "".join(tree.words) == line.replace(" ", "") and not tree.fault()
        assert tree.heads.count(-1) == bool(line)


def test_contractions_and_words_with_spaces_are_learnt(tmp_path):
    teacher = [
        chain(["zu", "dem", "Haus", "."], "zum Haus.", {0: (2, "zum")}),
        chain(["in", "New York", "."], "in New York."),
        chain(["do", "n't", "go"], "don't go"),
    ]
    (tree,) = student_of(teacher * 20, tmp_path).parse(["don't go zum Haus in New York."])
    assert tree.words == ["do", "n't", "go", "zu", "dem", "Haus", "in", "New York", "."]
    assert tree.contractions == {3: (2, "zum")} and tree.spells_text()


def test_trees_without_their_text_teach_it_the_usual_spacing(tmp_path):
    teacher = [chain(["我们", "喜欢", "猫", "。"]), chain(["yes", ",", "we", "do", "."])]
    parser = student_of(teacher * 20, tmp_path)
    found = parser.parse(["我们喜欢猫。", "我们 喜欢 猫 。", "yes, we do.", "yes , we do ."])
    assert [tree.words for tree in found] == [tree.words for tree in teacher for _ in range(2)]


def test_a_rare_tag_past_the_limit_gives_way_to_one_of_its_class(tmp_path):
    def tree(number):
        return Tree([f"w{number}"], ["NV"[number % 2]], [f"t{number}"], [-1], ["root"])

    parser = student_of([*map(tree, [*range(256)] * 8 + [300, 301] * 7)], tmp_path)
    found = parser.parse(["w300", "w301"])
    assert [(*tree.upos, *tree.xpos) for tree in found] == [("N", "t0"), ("V", "t1")]


def test_a_damaged_file_is_named(tmp_path):
    student_of([chain(["a", "b"])], tmp_path)
    path = tmp_path / "parser.bin"
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(FileError, match=r"parser\.bin"):
        LineParser(ParserName.of("distilled"), "und", learnt=StoredFile.of(path)).parse(["a"])


def test_a_system_from_supplied_trees_translates_text_with_no_other_parser(work):
    folder, trees = work / "systems/fast", list(read_trees(SAMPLE / "test.zh.conllu"))
    program = (
        "import sys; from fairseq_detg import Translator;"
        "print(*Translator.load(sys.argv[1]).translate(sys.argv[2:]), sep='\\n');"
        "assert not {'torch', 'spacy', 'stanza'} & {*sys.modules}"
    )
    lines = [source for source, _ in sample_pairs("test")]
    command = [sys.executable, "-X", "utf8", "-c", program, folder, *lines]
    output = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    translator = Translator.load(folder)
    from_trees = translator.translate(trees)
    assert sum(map(str.__eq__, output.splitlines(), from_trees)) >= 0.8 * len(lines)
    # A tree that it would not make itself is used as it is.
    odd = chain([*lines[0]], lines[0])
    assert next(Translator.load(folder, check_tags=False).nbest([odd], 1))[0].given == odd


def test_text_beside_supplied_trees_is_parsed_as_the_system_will_parse_it(detg, tmp_path):
    data = write_raw_sample(tmp_path / "data", "test")
    (data / "train.zh.conllu").touch(), (data / "train.en").touch()
    settings = f"data={data}", f"work_dir={tmp_path / 'w'}", "system=fast", "tuning.rounds=0"
    assert "train.zh.conllu: there are no trees" in detg("run", *settings, fails=True)
    for name in ("train.zh.conllu", "train.en"):
        shutil.copy(SAMPLE / name, data)
    detg("run", *settings)
    output = detg("translate", tmp_path / "w/systems/fast", "--input", data / "test.zh")
    assert output == (tmp_path / "w/outputs/fast/test.txt").read_text("utf-8")


def test_only_a_system_that_has_it_can_be_asked_for_it(work, detg, tmp_path):
    message = detg("explain", work / "systems/debt", "猫", "--parser", "distilled", fails=True)
    assert "distilled_parser.bin: the system needs this file" in message
    settings = f"data={SAMPLE}", f"work_dir={tmp_path}", "parser=distilled", *SMALL_RUN
    assert "learns from another parser's trees" in detg("run", *settings, fails=True)
