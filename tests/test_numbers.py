import numpy as np
import pytest

from fairseq_detg.text.constraints.finder import ConstraintFinder
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.unknown.backoff import Backoff
from fairseq_detg.text.vocabulary import Vocabularies, Vocabulary

KNOWN = {
    "zh": "我 有 人 米 千米 度 年 岁 本 一起 统一 十分 千万 万一 五月 三分之一 25岁 T恤 一点 第三",
    "en": "the of in it is and to people twenty one version",
    "de": "die der und es ist um am acht",
}
NOT_NUMBERS = """
十分 十|分 千万|别 万一 一起 一五一十 十万火急 七七八八 乱七八糟 一点一点
几百万 数百万 五月 第三 三分之一 两::NUM
"""


def vocabulary(words):
    return Vocabulary(words.split(), np.ones(len(words.split()), np.int64))


def constraints(line, pair, written="the three twenty"):
    """A bar stands between two words that touch, and two colons before a tag."""
    source, target = pair.split()
    words = [word.partition("::")[::2] for word in line.replace("|", " ").split()]
    text = line.replace("|", "")
    for _, tag in words:
        text = text.replace(f"::{tag}", "") if tag else text
    size = len(words)
    forms, tags = [form for form, _ in words], [tag or "X" for _, tag in words]
    tree = Tree(forms, tags, tags, [-1, *range(size - 1)], ["dep"] * size, text)
    known = vocabulary(KNOWN.get(source, "a"))
    vocabularies = Vocabularies(known, known, known, known, vocabulary(written))
    return list(
        ConstraintFinder(vocabularies, (source, target), Glossary(), Backoff().parts)(
            tree
        ).constraints.values()
    )


def spellings(*arguments):
    return [constraint.text for constraint in constraints(*arguments)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("有|3万|5千|人", "35,000"),
        ("有|3万5", "35,000"),
        ("13亿|5000万|人", "1.35 billion"),
        ("1.3|万亿", "1.3 trillion"),
        ("有|20|多万|人", "more than 200,000"),
        ("100余万", "more than 1 million"),
        ("两千|多|人", "more than 2,000"),
        ("十几万|人", "more than 100,000"),
        ("3|到|5万", "30,000 to 50,000"),
        ("3|-|5万", "30,000-50,000"),
        ("3000|到|5万", "3000 to 50,000"),
        ("三四百|人", "300 to 400"),
        ("值|$|5万", "$50,000"),
        ("值|US|$|5万", "US$50,000"),
        ("是|-|3.5亿", "-350 million"),
        ("零下|十五|度", "-15"),
        ("四百|七十三本", "473"),
        ("一百零五", "105"),
        ("三点五万", "35,000"),
        ("二〇二〇年", "2020"),
        ("一九八七|年", "1987"),
        ("两点四十五分", "2:45"),
        ("百分之三十五", "35%"),
        ("百分之|3.5", "3.5%"),
        ("五分之二", "2/5"),
        ("5|千米", "5"),
        ("5|万米", "50,000"),
        ("两万五|千米", "25,000"),
        ("2020|百度::PROPN", "2020"),
        ("2020|多伦多", "2020"),
        ("三百|一起", "300"),
        ("统一|三百|人", "300"),
        ("三万|一|年", "30,000"),
        ("98|，|100|，|95", "98, 100, 95"),
        ("300|，|400|，|500", "300, 400, 500"),
        ("100|，|000|人", "100,000"),
        ("有|١٢٣|本", "123"),
        ("三::NUM|本", "three"),
        ("是|>|5万", ">50,000"),
        ("3|<|=|5", "3<=5"),
        ("138|-|1234|-|5678", "138-1234-5678"),
    ],
)
def test_a_chinese_number_keeps_its_value(line, expected):
    assert spellings(line, "zh en-GB") == [expected]


@pytest.mark.parametrize(
    "line",
    NOT_NUMBERS.split(),
)
def test_what_only_looks_like_a_number_is_left_to_the_rules(line):
    assert spellings(line, "zh en") == []


@pytest.mark.parametrize(
    ("pair", "line", "expected"),
    [
        ("de en", "es ist 1.500 um 3,125", ["1,500", "3.125"]),
        ("de en", "100 000 und 5,50 €", ["100,000", "5.50 €"]),
        ("de en", "3,5 Milliarden und 2,5 Mio.", ["3.5 billion", "2.5 million"]),
        ("de en", "am 1.5.2020 um 10.30 192.168.100.200", ["1.5.2020", "10.30", "192.168.100.200"]),
        ("de en", "vierhundertdreiundsiebzig und acht", ["473"]),
        ("de-CH en", "1’500.25", ["1,500.25"]),
        ("en de", "in 2020 it is 1,234,567.80", ["2020", "1.234.567,80"]),
        ("en de", "it is -2.5 % of 1,500kg", ["-2,5 %", "1.500kg"]),
        ("en de", "in Python 3.10 and version 2.5", ["3.10", "2.5"]),
        ("en de", "In 2.5 of 00:01:02,500", ["2,5", "00:01:02,500"]),
        ("en de", "four hundred and seventy-three and one", ["473"]),
        ("en de", "two million people in nineteen eighty-seven", ["2 Millionen"]),
        ("en fr", "1,500.5", ["1\u202f500,5"]),
        ("en hi", "1,500,000", ["15,00,000"]),
        ("en tr", "50|%", ["%50"]),
        ("tr en", "%|50", ["50%"]),
        ("en zh", "3 to 5 million and $|1.2 billion", ["300万", "500万", "$12亿"]),
        ("hi en", "५ लाख", ["500,000"]),
        ("ja en", "3兆|5000億|円", ["3.5 trillion"]),
        ("ko en", "3만 5천 명", ["35,000"]),
        ("bm fr", "1.500", ["1.500"]),  # CLDR does not say how Bambara writes numbers
        ("fa fa", "۱٬۵۰۰", ["۱٬۵۰۰"]),
    ],
)
def test_numbers_are_read_and_written_by_each_language(pair, line, expected):
    assert spellings(line, pair) == expected


def test_the_target_corpus_decides_on_digits_and_on_the_word_percent():
    assert spellings("125", "en fa", "و ۲۰") == ["۱۲۵"]
    assert spellings("百分之三十五", "zh en", "percent") == ["35 percent"]


def test_only_a_small_number_in_digits_may_become_a_word():
    small, large = constraints("20|人|有|200|本", "zh en")
    assert "twenty" in small.alternatives
    assert not large.alternatives


@pytest.mark.parametrize(
    ("pair", "line", "expected"),
    [
        ("zh en", "用|Windows 11|和|iPhone 15 Pro Max|。", ["Windows 11", "iPhone 15 Pro Max"]),
        ("zh en", "见|(|https://a.org/b_(c)?d=1|)|.", ["https://a.org/b_(c)?d=1"]),
        ("zh en", "写信|给a.b|@c.org|,|好|👍🏽|--|对|...", ["a.b@c.org", "👍🏽"]),
        ("zh en", "是|-|5|度|涨|3,|000.50|和|6.5|%|!", ["-5", "3,000.50", "6.5%"]),
        ("zh en", "Tom 25岁", ["Tom", "25"]),
        ("zh en", "运行 rm -|rf .|/|build 命令", ["rm -rf ./build"]),
        ("zh en", '"|New York|"|的|José|和|T恤', ["New York", "José"]),
        ("zh en", "我|Моск|ва|和|Αθήνα", ["Москва", "Αθήνα"]),
        ("en de", "the isValid of A380 is 北|京 in the 20th", ["isValid", "A380", "北京"]),
        ("bm fr", "bε kε", []),  # Greek epsilon often stands in for the Latin letter
    ],
)
def test_names_and_other_scripts_are_copied(pair, line, expected):
    assert spellings(line, pair) == expected
