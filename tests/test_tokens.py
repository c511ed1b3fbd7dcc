import random

import pytest

from fairseq_detg.text.tokens import split_tokens, token_spans


@pytest.mark.parametrize(
    "line, tokens",
    [
        ("“Don't go,” she said...", "“ Don't go , ” she said ..."),
        ("A well-known 'cat' -- $1,500.25, 3%.", "A well-known ' cat ' -- $ 1,500.25 , 3 % ."),
        ("Ọ\u0300rọ\u0300 náà.", "Ọ\u0300rọ\u0300 náà ."),
        ("यह ठीक है।", "यह ठीक है ।"),
        ("می\u200cخواهم، ۱۲٫۵", "می\u200cخواهم ، ۱۲٫۵"),
        ("«\u202fal·lèrgies\xa0»", "« al·lèrgies »"),
        ("Пам’ятаєте?", "Пам’ятаєте ?"),
        ("我有3.5个iPhone……好！", "我 有 3.5 个 iPhone …… 好 ！"),
        ("ที่นี่๒๕", "ที่ นี่ ๒๕"),
        ("BBC는 2009년 서울에 간다.", "BBC 는 2009 년 서울에 간다 ."),
        ("ok👩\u200d👩\u200d👧🇫🇷👍🏽", "ok 👩\u200d👩\u200d👧 🇫🇷 👍🏽"),
    ],
)
def test_tokens(line, tokens):
    assert split_tokens(line) == tokens.split(" ")


def test_only_spaces_are_dropped():
    alphabet = "aZ9'’.,-·… \t\xa0\x1c\r\n\u0301\u200b\u200c\u200d\u200f\u0600中ำที👍\x00"
    generator = random.Random(0)
    for _ in range(2000):
        line = "".join(generator.choices(alphabet, k=12))
        tokens = [line[start:end] for start, end in token_spans(line)]
        assert "".join(tokens) == "".join(line.split())
