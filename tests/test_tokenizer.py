from collections import Counter

import numpy as np
import pytest

from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.marks import TargetMarks
from fairseq_detg.text.moses import MosesSpacing, MosesTokenizer
from fairseq_detg.text.pieces import join
from fairseq_detg.text.tokenizer import Tokenizer, is_tokenized
from fairseq_detg.text.vocabulary import Vocabulary


def vocabulary(words):
    words, counts = zip(*Counter(words).most_common(), strict=True)
    return Vocabulary(list(words), np.array(counts))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (
            ["It’s Tom's, he's Mr. Li.", "Mr. Tom saw it."],
            "“Ann’s o'clock,” said Mr. Wu.",
            "\" ann 's o'clock , \" said mr. wu .",
        ),
        (["i'd i'll we'd we'll he'd he'll i'm, i, we"], "I'm", "i 'm"),
        (["L’eau, l’ami et l'or.", "Un ami."], "L’île d’ici", "l' île d'ici"),
        (["Ali'ye, Ayşe'ye ve Rize'ye ılık su.", "Ali"], "IŞIK İla'ye", "ışık ila 'ye"),
        (["ฉันชอบแมว"], "ฉันชอบกินข้าว 2จาน", "ฉัน ชอบ กิน ข้าว 2 จาน"),
        (["Пам’ять, пам’ятаєте, пам’ятник."], "Пам'ятаєте?", "пам'ятаєте ?"),
    ],
)
def test_clitics_and_abbreviations_are_learnt_and_read_off_the_vocabulary(text, line, words):
    learnt = Tokenizer.learn(text, LetterCase.of(text))
    known = vocabulary(word for each in text for word in learnt(each))
    assert learnt(line) == Tokenizer.like(known)(line) == words.split()


@pytest.mark.parametrize(
    ("training", "line", "words"),
    [
        (
            "i don 't , mr. li . it . it . it . it . it . it. is",
            "Mr. Wu won’t do it.",
            "mr. wu won 't do it .",
        ),
        ("do n't , it is", "Isn't it", "is n't it"),
        (
            "it &apos;s &quot; a @-@ b &amp;",
            'Al\'s "x-ray" &',
            "al &apos;s &quot; x @-@ ray &quot; &amp;",
        ),
        ("ali ' ye", "Thomas'a", "thomas ' a"),
        ("我们 喜欢 图书 图书馆 。", "我们喜欢图书馆猫。", "我们 喜欢 图书馆 猫 。"),
    ],
)
def test_raw_text_is_cut_as_another_program_cut_the_training_words(training, line, words):
    assert Tokenizer.like(vocabulary(training.split()))(line) == words.split()


def test_which_lines_are_tokenized():
    assert all(map(is_tokenized, ["", "mr. li don 't .", "l' eau , 1,500 -5", "in the u.s."]))
    assert not any(map(is_tokenized, ["yes, no", "it is so.", '"a "', "我们 来"]))


@pytest.mark.parametrize(
    ("target", "source", "written"),
    [
        ('. , " ?', "。 、 《 」 “ ？ …… （ 【 - l’eau", '. , " " " ? ... ( [ - l\'eau'),
        ("। । , ?", ". 。 ، ؟", "। । , ?"),
        (". ، ؟ ؛", ", ? ; !", "، ؟ ؛ !"),
        ("。 ， 、 ？", ". , 、 ? ！", "。 ， 、 ？ ！"),
    ],
)
def test_copied_punctuation_becomes_the_targets(target, source, written):
    assert list(map(TargetMarks(vocabulary(target.split())), source.split())) == written.split()


def test_the_rules_of_released_systems():
    words = MosesTokenizer("en")("“Don't\u00a0go,” <she> said & left | $5.50.")
    assert " ".join(words) == '" don \'t go , " < she > said & left | $ 5.50 .'
    pieces = MosesSpacing("en")(["i", "don", "'t", ",", "&amp;", "go", "@-@", "on", "."])
    assert (len(pieces), join(pieces)) == (9, "i don't, &amp; go-on.")
    words = MosesTokenizer("zh")("我有3个iPhone。好！")
    assert words == ["我", "有", "3", "个", "iphone", "。", "好", "！"]
    assert join(MosesSpacing("zh")(words)) == "我有 3 个 iphone。好！"
