"""What depends on a writing system: spaces, full-width forms and Chinese punctuation."""

import re
from collections.abc import Sequence

import regex

# Scripts that put no space between words, as the inside of a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WIDE_PUNCTUATION = r"\u3001-\u303f\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"

_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
# These stay wide in the source, where they mark clauses except inside 100，000 or 10：30.
# 98，100，95 and 300，400，500 are lists.
_NARROW_IN_WORDS = {code: to for code, to in _NARROW.items() if chr(code) not in "，；：！？（）"}
_WIDE_IN_NUMBER = regex.compile(
    r"(?<![0-9]|[0-9]，)(?![0-9]+(?:，[1-9][0-9]{2}){2,}+(?!，0))[0-9]{1,3}(?:，[0-9]{3})++(?!，?[0-9])"
    r"|(?<=(?<![0-9])[0-9]{1,3})：(?=[0-9])"
)
_MAY_NARROW = re.compile(f"[{''.join(map(chr, _NARROW_IN_WORDS))}]|[，：][0-9]")
_PLAIN_MARKS = {
    **dict(zip("。｡、､【】〔〕〖〗‘’", "..,,[][][]''", strict=True)),
    **dict.fromkeys("《》〈〉「」『』“”", '"'),
    "…": "...",
}
_WESTERN = str.maketrans({chr(code): chr(to) for code, to in _NARROW.items()} | _PLAIN_MARKS)
_SAMPLE_SIZE = 500


def clean(text: str) -> str:
    """Every run of spaces of any kind becomes one plain space, and invisible marks go."""
    return " ".join(_INVISIBLE.sub("", text).split())


def narrow(text: str) -> str:
    """Full-width letters, digits and signs as ASCII. The length stays the same."""
    if not _MAY_NARROW.search(text):
        return text
    return _WIDE_IN_NUMBER.sub(
        lambda mark: mark[0].translate(_NARROW), text.translate(_NARROW_IN_WORDS)
    )


def western_punctuation(text: str) -> str:
    return text.replace("……", "…").translate(_WESTERN)


def is_mostly(script: str, frequent_words: Sequence[str]) -> bool:
    """`script` is the inside of a character class."""
    letters = regex.findall(r"\p{L}", "".join(frequent_words[:_SAMPLE_SIZE]))
    in_script = regex.compile(f"[{script}]")
    return 2 * sum(bool(in_script.match(letter)) for letter in letters) > len(letters)
