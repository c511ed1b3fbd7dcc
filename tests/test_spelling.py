from collections import Counter

import pytest
from support import Pair, build_system

from fairseq_detg import Translator
from fairseq_detg.text.conllu import format_tree, parse_trees
from fairseq_detg.text.spelling import Respelt, Spelling
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary

CORPORA = {
    "en": "The the woman 's house is old . two men were in do n't know Tom of I EU a "
    "dogs walking going king",
    "de": "Ein ein Mann steht auf der Straße . Zeitung sie",
    "tr": "İstanbul ılık ılık ilik bir gün ırmak için",
    "fr": "l’ homme Europe aime aujourd’hui",
    "ru": "я купил новый телефон в Москве",
    "fa": "من می\u200cروم کتاب",
    "zh": "我们 医生 建议 他 学习 看着 显著 的 喜欢 猫 ， ？ （ ） 。",
    "zh-TW": "我們 醫生 建議 他 學習 看著 裡面 以後 皇后 ， 。",
    "ja": "東京 の 図書館 カタカナ",
}


def vocabulary(language):
    return Vocabulary.of(Counter(CORPORA[language].split()))


def respell(language, line):
    return Spelling(vocabulary(language), language, "en")(line)


@pytest.mark.parametrize(
    ("language", "line", "usual"),
    [
        ("en", "Two Men Were In The House", "Two men were in the house"),
        ("en", "The Dogs Were Barking In Oslo", "The dogs were barking in Oslo"),
        ("en", "The House of Tom Is Old", "The house of Tom is old"),
        ("en", "The Woman’s House. The EU Is Old", "The woman's house. The EU is old"),
        ("en", "I don´t know the dogs’ house", "I don't know the dogs' house"),
        ("en", "Ｔｏｍ，the house！", "Tom,the house!"),
        ("en", "\u202athe \u200e house\u202c", "the house"),
        ("fr", "l'homme aime", "l’homme aime"),
        ("fa", "\u200fمن ﮐﺘﺎﺏ", "من کتاب"),
        ("ja", "東京のｶﾀｶﾅ", "東京のカタカナ"),
        ("zh", "醫生建議他學習。", "医生建议他学习。"),
        ("zh", "他看著顯著的貓", "他看着显著的猫"),
        ("zh", "我喜\u200e欢猫(Tom),他喜欢Tom?", "我喜欢猫（Tom），他喜欢Tom？"),
        ("zh-TW", "以后医生看着里面的皇后", "以後醫生看著裡面的皇后"),
    ],
)
def test_a_line_is_spelt_as_the_corpus_is(language, line, usual):
    assert respell(language, line) == respell(language, usual) == Respelt(usual)


@pytest.mark.parametrize(
    ("language", "line", "usual"),
    [
        ("de", "EIN MANN STEHT AUF DER STRASSE.", "Ein Mann steht auf der Straße."),
        ("de", "AUF DER STRAßE STEHT DIE LEITUNG", "Auf der Straße steht Die Leitung"),
        ("en", "I DON'T KNOW THE WOMAN'S A380. TOM IS", "I don't know the woman's A380. Tom is"),
        ("en", "THE EU IS TALKING", "The EU is talking"),
        ("fr", "AIME L'EUROPE", "Aime l’Europe"),
        ("tr", "İÇİN ILIK BİR İLİK İSTANBUL", "İçin ılık bir ilik İstanbul"),
        ("ru", "Я КУПИЛ IPHONE В МОСКВЕ", "Я купил IPHONE в Москве"),
    ],
)
def test_a_line_in_capitals_is_truecased_and_noted(language, line, usual):
    assert respell(language, line) == Respelt(usual, was_in_capitals=True)


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("en", "EU"),
        ("de", "Steht Sie"),
        ("en", "I know the Old House of the woman"),
        ("en", "I know ‘the house’"),
        ("en", "the house 你好，世界 👨\u200d👩\u200d👧"),
        ("fa", "من می\u200cروم"),
        ("ru", "я купил O’Reilly"),
        ("ja", "東京の図書館"),
        ("zh", "GDP"),
        ("zh", "他喜欢 東京タワー 的1,500个f(x)"),
        ("zh-TW", "我們的克里斯"),
    ],
)
def test_what_is_no_matter_of_spelling_stays(language, line):
    assert respell(language, line) == Respelt(line)


@pytest.mark.parametrize(
    ("language", "word", "known"),
    [
        ("de", "STRASSE", "Straße"),
        ("tr", "ILIK", "ılık"),
        ("tr", "İLİK", "ilik"),
        ("en", "’s", "'s"),
        ("zh", "醫生", "医生"),
        ("zh", "?", "？"),
        ("zh-TW", "医生", "醫生"),
    ],
)
def test_the_words_of_supplied_trees_are_found_in_any_spelling(language, word, known):
    words = vocabulary(language)
    assert words.nearest_id(word) == words.ids[known]
    assert words.nearest_id(f"{word}x") == UNKNOWN


def test_a_target_with_wide_marks_keeps_the_width_of_the_sources():
    assert Spelling(vocabulary("zh"), "zh", "ja")("他喜欢貓?").text == "他喜欢猫?"


def test_stored_trees_remember_the_capitals():
    trees = [Tree(["Go"], ["X"], ["_"], [-1], ["root"], "Go", in_capitals=x) for x in (True, False)]
    lines = "\n".join(map(format_tree, trees)).split("\n")
    assert [tree.in_capitals for tree in parse_trees(lines, "")] == [True, False]


def test_a_supplied_tree_in_capitals_comes_out_in_capitals(tmp_path):
    def tree(*words):
        return Tree(list(words), ["N", "N"], ["_", "_"], [1, -1], ["r", "root"])

    pair = Pair(tree("große", "Straße"), ["big", "street"], [(0, 0), (1, 1)])
    translator = Translator.load(build_system([pair] * 3, tmp_path, name="spans"))
    assert translator.translate([tree("GROSSE", "STRASSE")]) == ["BIG STREET"]
