"""Literals, tags and layout, from a line to its translation."""

import random
import re
import unicodedata
from collections import Counter

import pytest
from support import Pair, build_system

from fairseq_detg import Translator
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.pipeline.demo import SAMPLE
from fairseq_detg.pipeline.input_checks import TextSet
from fairseq_detg.pipeline.parse_cache import parse_with_cache
from fairseq_detg.pipeline.untagging import untagged
from fairseq_detg.pipeline.work_folder import WorkFolder
from fairseq_detg.text.conllu import parse_trees, read_trees
from fairseq_detg.text.lines import read_lines, write_lines
from fairseq_detg.text.markup import Mark
from fairseq_detg.text.markup_placement import place_marks
from fairseq_detg.text.markup_removal import take_apart, without_tags
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.folder import SetFiles

DEV = list(read_trees(SAMPLE / "dev.zh.conllu"))
TAG = re.compile(r"<[^>]*>")
_WITHOUT_SPACES = r"""
%s %1$d %-10.2lf %lu %(name)s %Y-%m-%d %d%% %dms %@ %1 %PATH% {0} {} {name:>8}
{{user.name}} ${X:-a} $HOME $HOME/bin &amp; &#x4E2D; don&#39;t --no-color -v
/etc/cups/printers.conf ../data/a.txt ~/文档 C:\Users\a.txt src/main.py .NET C# C++
https://a.org/b_(c)?d=1 https://a.org/wiki/北京 a.b@c.org my_var get() a::b 1½ @tom
GPT-3.5 python3.11
"""
LITERALS = [
    *_WITHOUT_SPACES.split(),
    "`ls  -l 文件`",
    "<code>a <  b</code>",
    "{n, plural, one {# file} other {# files}}",
    "-rf ./build",
]


def flat(words, text):
    size = len(words)
    return Tree(
        words, ["NOUN"] * size, ["NN"] * size, [-1] + [0] * (size - 1), ["dep"] * size, text
    )


@pytest.fixture(autouse=True)
def parser(monkeypatch):
    """Gives the sample's own trees, and cuts any other line carelessly."""
    known = {tree.text: tree for tree in DEV}

    def parse(_, lines):
        return [
            known.get(line) or flat(re.findall(r"[A-Za-z]+|[^\sA-Za-z]{1,2}", line), line)
            if line
            else Tree.empty()
            for line in lines
        ]

    monkeypatch.setattr(LineParser, "parse", parse)


def load(folder):
    return Translator.load(folder, parser="stanza", check_tags=False)


@pytest.fixture(scope="module", params=["edges", "dep2str", "spans"])
def translator(request, tmp_path_factory):
    """Into a made-up language that moves, drops and adds words."""
    generator, pairs = random.Random(1), []
    for tree in DEV * 2:
        target, links = [], []
        for source in sorted(range(len(tree)), key=lambda at: at + generator.gauss(0, 1.5)):
            target += generator.choice([[]] * 9 + [["the"], ["7"]])
            if generator.random() < 0.9:
                links.append((source, len(target)))
                target.append("".join(chr(97 + byte % 26) for byte in tree.words[source].encode()))
        pairs.append(Pair(tree, target or ["the"], sorted(links)))
    return load(build_system(pairs, tmp_path_factory.mktemp("system"), name=request.param))


def small_system(folder, *rows, name="spans"):
    """Each row has a source, its translation, and links such as 01 from word 0 to word 1."""
    pairs = [
        Pair(
            flat(source.split(), source),
            target.split(),
            [tuple(map(int, link)) for link in links.split()],
        )
        for source, target, links in rows
    ]
    return load(build_system(pairs, folder, name=name))


@pytest.mark.parametrize("literal", LITERALS)
@pytest.mark.parametrize("frame", ["Use {} now.", "请用{}。", "(see {})", "{}를 쓰세요"])
def test_a_literal_is_found_whole(literal, frame):
    if frame.startswith("{}") and not literal.isascii():
        frame = "{} 쓰세요"
    bare = take_apart(frame.format(literal))
    assert (bare.literals, bare.text) == ([literal], frame.format("X"))


@pytest.mark.parametrize(
    "line",
    [
        "If a < b and c > d, or a<b and c>d",
        "100% of them, 5%ige and/or km/h, i.e. z.B. the U.S. at 5 p.m.",
        "It costs $5 - a well-known price (see: here)",
        "Ein- und Ausgabe, Entwicklung und -pflege",
        "I don`t know, she won`t say... no",
        "1.5 kg and -5 degrees",
        "AT&T's R&D",
    ],
)
def test_ordinary_text_is_left_whole(line):
    bare = take_apart(line)
    assert (bare.text, bare.literals, bare.markup.marks) == (line, [], [])


def test_training_text_loses_only_its_tags():
    line = "- <b>H</b>i<br/>there, <td>%s</td><td><code><i></code> 😆 a < b</td>"
    assert without_tags(line) == "- Hi there, %s<code><i></code> 😆 a < b"


def test_tags_in_a_corpus_do_not_become_words(tmp_path):
    write_lines(tmp_path / "en", ["<b>Open</b> %1$s"])
    given = TextSet(SetFiles("train", tmp_path / "zh", [tmp_path / "en"]), ["<b>打开</b>%1$s"])
    bare = untagged(given, WorkFolder(tmp_path))
    assert list(read_lines(bare.files.translations[0])) == ["Open %1$s"]
    parsed = parse_with_cache(LineParser(ParserName.of("stanza"), "zh"), bare.lines, tmp_path / "c")
    assert [tree.words for tree in parse_trees(parsed, "")] == [["打开", "%1$s"]]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("他<b>昨天</b>看<i>新书</i>", "he read <i>new books</i> <b>yesterday</b>"),
        (
            '<a href="x>Y">他昨天<b>看新</b>书</a>',
            '<a href="x>Y">he <b>read new</b> books yesterday</a>',
        ),
        ("<p> 他昨天看新书 </p>", "<p> he read new books yesterday </p>"),
        ("他<br/>昨天看新书<x id='2'/>", "he<br/> read new books yesterday<x id='2'/>"),
        (
            "他昨天看<bpt>{b}</bpt>新<ept>{/b}</ept>书",
            "he read <bpt>{b}</bpt>new<ept>{/b}</ept> books yesterday",
        ),
        ("\t- 1. 他\t昨天看新书  ", "\t- 1. he\tread new books yesterday  "),
        ("他昨天\t看新书", "he yesterday\tread new books"),
        ("他\t昨天\t看<b>新书</b>", "he\tyesterday\tread <b>new books</b>"),
        ("## 他昨天看新书 ##", "## he read new books yesterday ##"),
        ("  12:00 --> ^_^ %s ", "  12:00 --> ^_^ %s "),
        (" \t", ""),
    ],
)
def test_marks_follow_their_words(tmp_path, monkeypatch, line, expected):
    words = "他 昨天 看 新 书"
    monkeypatch.setattr(
        LineParser,
        "parse",
        lambda _, lines: [flat(words.split(), x) if x else Tree.empty() for x in lines],
    )
    system = small_system(tmp_path, (words, "he read new books yesterday", "00 14 21 32 43"))
    assert system.translate([line]) == [expected]


def test_pairs_that_touch_leave_no_word_between_them():
    marks = [
        Mark("", role, at) for role, at in [("open", 0), ("close", 1), ("open", 1), ("close", 2)]
    ]
    assert [mark.at for mark in place_marks(marks, 2, [[0], [], [1]])] == [0, 1, 1, 3]


def test_a_rule_may_spell_a_number_but_not_change_or_invent_one(tmp_path):
    rows = [("20", "twenty", "00"), ("30", "forty", "00"), ("50", "50 000", "00 01")]
    rows += [("猫", "cat 7", "00"), ("狗", "101", "00"), ("书", "book { x }", "00 01 02 03")]
    system = small_system(tmp_path, *rows)
    outputs = system.translate([flat([source], source) for source, _, _ in rows])
    assert outputs[:3] == ["twenty", "30", "50"]
    assert not re.search(r"[\d{}]", "".join(outputs[3:]))


def test_unnumbered_placeholders_keep_their_order_and_their_roles(tmp_path):
    swapped = "%s 里 %d", "% d in % s", "03 04 12 20 21"
    rows = [swapped] * 5 + [("%s 里 %d", "% s has % d", "00 01 12 23 24")]
    assert small_system(tmp_path, *rows).translate(["%s里%d"]) == ["%s has %d"]


def test_a_file_is_not_normalised_inside_literals(translator, tmp_path, detg):
    kept = [
        unicodedata.normalize("NFD", "{café}"),
        unicodedata.normalize("NFD", "Андрей"),
        "`ａ  b`",
    ]
    write_lines(tmp_path / "in", [f"我喜欢{'和'.join(kept)}。"])
    options = ["--input", tmp_path / "in", "--parser", "stanza", "--any-tags"]
    output = detg("translate", translator.folder, *options)
    assert [output.count(each) for each in kept] == [1, 1, 1]


def test_tags_wrap_the_same_words_and_stay_nested(translator):
    generator = random.Random(1)
    for tree, plain in zip(DEV, translator.translate([tree.text for tree in DEV]), strict=True):
        parts, opened = [], []
        for number, character in enumerate(tree.text):
            if generator.random() < 0.25:
                opened.append(f"t{number}")
                parts.append(f'<t{number} title="A  {character}">')
            parts.append(character + generator.choice([""] * 9 + [f"<x{number}/>"]))
            while opened and (generator.random() < 0.4 or number == len(tree.text) - 1):
                parts.append(f"</{opened.pop()}>")
        line = "".join(parts)
        (output,) = translator.translate([line])
        assert TAG.sub("", output) == plain
        assert Counter(TAG.findall(output)) == Counter(TAG.findall(line))
        for closes, name in re.findall(r"<(/?)(t\d+)", output):
            assert opened.pop() == name if closes else not opened.append(name)


def test_placeholders_and_numbers_survive_anywhere(translator):
    generator = random.Random(2)
    for tree in DEV:
        if re.search(r"[!-~一二两三四五六七八九十]", tree.text):
            continue
        value = generator.randint(101, 999)
        numbers = {
            f"{value}": f"{value}",
            f"{value // 10}万{value % 9 + 1}千": f"{value // 10}{value % 9 + 1},000",
        }
        added = [*generator.sample(LITERALS[3:], 2), *numbers, "%s", "%5x"]
        generator.shuffle(added)
        words = list(tree.words)
        for each in added:
            words.insert(generator.randint(0, len(words)), f" {each} 和")
        line = "".join(words)
        (output,) = translator.translate([line])
        assert all(output.count(each) == line.count(each) for each in added if each not in numbers)
        assert all(re.search(rf"(?<![\d,]){each}(?!\d)", output) for each in numbers.values())
        assert re.findall("%s|%5x", output) == re.findall("%s|%5x", line)
