import logging
import random
import re
import tracemalloc

import pytest
from support import sample_pairs

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_LINE_BYTES
from fairseq_detg.parsing.line_parser import LineParser
from fairseq_detg.pipeline.run import Run
from fairseq_detg.pipeline.settings.loading import load_config
from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.lines import TrainingPath, read_lines, write_lines
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus import aligner
from fairseq_detg.training.corpus.misalignment import check_tuning_set, find_shift

ZH, EN = map(list, zip(*sample_pairs("train"), strict=True))
WORDS = [re.findall(r"\w+|\S", line.lower()) for line in EN]
GERMAN = [
    f"{who} {what} {when}."
    for who in ("Meine Schwester", "Der Lehrer", "Unser Nachbar")
    for what in ("liest die Zeitung", "kauft frisches Brot", "schreibt einen Brief")
    for when in ("am Morgen", "nach der Arbeit", "jeden Sonntag")
]


def chain(line):
    words = re.findall(r"[a-z]+|\S", line)
    blank = ["_"] * len(words)
    return Tree(words, blank, blank, list(range(-1, len(words) - 1)), blank, line)


def trees(lines):
    return [format_tree(chain(line)) for line in lines]


def table(sources, targets):
    return list(map("\t".join, zip(sources, targets, strict=True)))


def without(lines, lost):
    """As many lines as before, as when one was lost and another added at the end."""
    return [*lines[:lost], *lines[lost + 1 :], lines[0]]


def cipher(lines, key):
    """A language that no identifier knows."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    mapping = str.maketrans(letters, "".join(random.Random(key).sample(letters, len(letters))))
    return [line.lower().translate(mapping) for line in lines]


def line_of(error):
    return int(re.search(r"line (\d+):", str(error.value))[1])


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Writes the files and starts a run on them. `start.parsed` has the lines parsed so far."""

    def parse(_, lines):
        run.parsed += lines
        return list(map(chain, lines))

    def run(files, *settings):
        (tmp_path / "d").mkdir(exist_ok=True)
        for name, lines in files.items():
            write_lines(tmp_path / "d" / name, lines)
        if not any(setting.startswith("source=") for setting in settings):
            settings = ("data=d", *settings)
        return Run(load_config(["work_dir=w", "system=fast", "threads=1", *settings]))

    run.parsed = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(LineParser, "parse", parse)
    # The aligner finds no links in so few pairs.
    monkeypatch.setattr(aligner, "align", lambda source, *_: [[(0, 0)]] * len(source[2][1:]))
    return run


def trained_pairs(run):
    corpus = AlignedCorpus.load(run.stages.corpus.folder)
    sides = (map("".join, corpus.sentences(side)) for side in ("source", "target"))
    return list(zip(*sides, strict=True))


@pytest.mark.parametrize(
    ("files", "name", "line"),
    [
        ({"train.zh": ZH, "train.en": without(EN, 400)}, "train.en", 401),
        ({"train.zh": without(ZH, 700), "train.en": EN}, "train.en", 701),
        ({"train.zh.conllu": trees(ZH), "train.en": ["Title", "", *EN[:-2]]}, "train.en", 1),
        ({"train.tsv": [*[""] * 30, "zh\ten", *table(ZH, without(EN, 400))]}, "train.tsv", 432),
        ({"train.tsv": table(ZH, EN), "dev.zh": ZH[:200], "dev.en": EN[1:201]}, "dev.en", 1),
        (
            {"train.tsv": table(ZH, EN), "t.zh": ZH, "t.en": EN, "t.en.1": without(EN, 99)},
            "t.en.1",
            100,
        ),
    ],
)
def test_a_shift_is_located_before_any_parsing(start, files, name, line):
    with pytest.raises(FileError, match=rf"^d/{name}, line \d+: .* shifted") as error:
        start(files)
    assert abs(line_of(error) - line) <= 10
    assert not start.parsed


def test_noise_order_and_repeats_are_no_shift():
    generator = random.Random(1)
    noisy = [generator.choice(EN) if generator.random() < 0.5 else line for line in EN]
    assert find_shift(ZH, noisy) is None
    assert find_shift(ZH, generator.sample(EN, len(EN))) is None
    assert find_shift(ZH[:7] * 100, EN[1:8] * 100) is None
    assert find_shift(ZH, [*EN[:300], *EN[301:331], *EN[330:]]) is None
    for key in (None, lambda pair: len(pair[1])):
        assert find_shift(*zip(*sorted(zip(ZH, EN, strict=True), key=key), strict=True)) is None
    assert find_shift([], []) is None


def weak_translations():
    """Most words are wrong, and some are lost."""
    generator = random.Random(1)
    return [
        [
            word if generator.random() < 0.25 else generator.choice(generator.choice(WORDS))
            for word in words
            if generator.random() < 0.85
        ]
        for words in WORDS
    ]


def test_references_are_checked_against_weak_translations():
    translations = weak_translations()
    for size in (0, 1, 20, 80, 900):
        check_tuning_set(translations[:size], WORDS[:size], "dev.en")
    with pytest.raises(FileError, match="shifted 1 line up") as error:
        check_tuning_set(translations, without(WORDS, 500), "dev.en")
    assert abs(line_of(error) - 501) <= 5
    with pytest.raises(FileError, match=r"dev\.en: .* in another order"):
        check_tuning_set(translations, random.Random(1).sample(WORDS, len(WORDS)), "dev.en")
    with pytest.raises(FileError, match="into the system's language"):
        check_tuning_set(translations, [cipher(words, 1) for words in WORDS], "dev.en")


@pytest.mark.parametrize(
    ("files", "settings", "name"),
    [
        ({"train.zh": EN[:5], "train.en": ZH[:5]}, [], "train.zh"),
        ({"train.tsv": table(ZH, EN), "dev.zh": EN[:5], "dev.en": ZH[:5]}, [], "dev.zh"),
        ({"train.tsv": table(ZH, EN)}, ["columns=[2,1]"], "train.tsv"),
        ({"train.tsv": table(EN[:27], GERMAN)}, ["source_lang=de"], "train.tsv"),
        ({"train.bm": EN, "train.en": cipher(EN, 1)}, ["source_lang=bm"], "train.bm"),
        (
            {"c.en": ["a"], "c.deu.txt": ["b"]},
            ["source=d/c.en", "target=d/c.deu.txt", "source_lang=de"],
            "c.en",
        ),
        (
            {
                "train.tsv": table(cipher(EN[50:], 1), cipher(EN[50:], 2)),
                "dev.tsv": table(cipher(EN[:50], 2), cipher(EN[:50], 1)),
            },
            ["source_lang=bm", "target_lang=wo"],
            "dev.tsv",
        ),
    ],
)
def test_swapped_sides_are_refused_before_any_parsing(start, files, settings, name):
    with pytest.raises(FileError, match=f"^d/{name}: source and target are swapped"):
        start(files, *settings)
    assert not start.parsed


def test_languages_of_one_script_pass_the_right_way_round(start):
    start({"train.tsv": table(GERMAN, EN[:27])}, "source_lang=de")
    assert start.parsed == GERMAN


def test_a_source_with_cr_line_ends_is_named(start):
    with pytest.raises(FileError, match=r"train\.zh, line 1: a CR alone"):
        start({"train.zh": ["一\r二\r三"], "train.en": "abc"})


def test_trees_must_be_those_of_the_text_beside_them(start):
    files = {"train.zh.conllu": trees(ZH[:9]), "train.en": EN[:9]}
    files["test.zh.conllu"] = trees(ZH[9:12])
    assert len(start(files | {"test.zh": [*map(" ".join, ZH[9:12]), ""]}).tests[0].trees) == 3
    for text, line in (([ZH[9], ZH[0], ZH[11]], 2), (ZH[9:13], 4), (ZH[9:11], 3)):
        with pytest.raises(FileError, match=rf"test\.zh, line {line}: this differs from tree"):
            start(files | {"test.zh": text})


def test_pairs_of_dev_and_test_are_not_trained_on(start, caplog):
    train = ["一。\tOne.", "二\tTwo", "三\tThree", "一.\tONE .", "一。\tA.", "四\tFour"]
    files = {"train.tsv": train, "dev.tsv": train[:1], "test.zh": ["二", "三"]}
    files |= {"test.en": ["two", "3"], "test.en.1": ["2", "three"]}
    with caplog.at_level(logging.INFO, "fairseq_detg"):
        assert trained_pairs(start(files)) == [("一。", "a."), ("四", "four")]
    assert "4 training pairs are left out" in caplog.text
    with pytest.raises(FileError, match=r"train\.tsv: .* nothing to train on"):
        start(files | {"dev.tsv": train})


def test_held_out_pairs_take_their_repeats_along_and_are_not_test_pairs(start):
    pairs = table(ZH[:20], EN[:20])
    run = start({"train.tsv": pairs * 2, "test.tsv": pairs[:15]})
    held_out = {tree.text for tree in run.dev.trees}
    assert held_out
    assert held_out < set(ZH[15:20])
    assert {source for source, _ in trained_pairs(run)} == set(ZH[15:20]) - held_out


HUGE = "长" * (MAX_LINE_BYTES // 3 + 1)
WORD = "1\t{0}\t{0}\t_\t_\t_\t0\troot\t_\t_\n"
TEXT = {"train.zh": "一二三", "train.en": "abc"}
TREES = {"train.zh.conllu": trees("一二三"), "train.en": "abc", "train.align": ["0-0"] * 3}


@pytest.mark.parametrize(
    ("files", "name", "line"),
    [
        (TEXT, "train.zh", "{}"),
        (TEXT, "train.en", "{}"),
        ({"train.tsv": table("一二三", "abc")}, "train.tsv", "{0}\t{0}"),
        ({"train.tsv": table("一二三", "abc")}, "train.tsv", '二\t"b, ""{}"""'),
        (TREES, "train.zh.conllu", WORD),
        (TREES, "train.zh.conllu", "# text = {}\n"),
        (TREES, "train.align", "0-0 {}"),
    ],
)
def test_an_overlong_training_line_costs_only_its_pair(start, files, name, line):
    first, _, last = files[name]
    dev = {"dev.zh.conllu": trees("四"), "dev.en": "d"}
    run = start(files | dev | {name: [first, line.format(HUGE), last]})
    assert trained_pairs(run) == [("一", "a"), ("三", "c")]
    assert run.stages.texts().contents


def test_an_overlong_pair_is_not_held_out(start):
    run = start({"train.zh": "一二三四", "train.en": [HUGE, "b", "x" * 30_000, "d"]})
    assert sorted([run.dev.references[0][0], trained_pairs(run)[0][1]]) == ["b", "d"]


def test_an_overlong_line_is_never_held_whole(tmp_path):
    with (tmp_path / "a").open("wb") as file:
        file.writelines([*[b"x" * MAX_LINE_BYTES] * 8, b"\nnext\n"])
    tracemalloc.start()
    lines = list(read_lines(TrainingPath(tmp_path / "a")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert lines[1:] == ["next"]
    assert peak < 5 * MAX_LINE_BYTES
