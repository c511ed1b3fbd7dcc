"""Converts between traditional and simplified Chinese, with OpenCC."""

from collections.abc import Callable, Mapping
from functools import cache

import regex

_HAN = regex.compile(r"\p{Han}")
# Kana show that a run is Japanese, whose characters must stay.
_RUN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]+")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_TRADITIONAL_STANDARDS = ("s2tw", "s2hk", "s2t")
_TRADITIONAL_SHARE = 0.15  # about a third of the characters of traditional text differ


@cache
def _converter(name: str) -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC(name).convert
    return convert


def simplified(text: str) -> str:
    if text.isascii() or not _HAN.search(text):
        return text
    plain = _converter("t2s")(text)
    if plain == _converter("tw2s")(text):
        return plain
    # Taiwan's 著 is 着 in 看著 but not in 顯著, and OpenCC lists such words in traditional script.
    return _converter("tw2s")(_converter("s2tw")(plain))


def is_traditional(counts: Mapping[str, int]) -> bool:
    """Whether most of the Chinese among these words is."""
    words = _chinese(counts)
    size = sum(len(word) * count for word, count in words.items())
    return bool(words) and _changes(words, _converter("t2s")) > _TRADITIONAL_SHARE * size


def script_converter(counts: Mapping[str, int]) -> Callable[[str], str]:
    """It writes Chinese in the script that most of these words have, and leaves other text."""
    convert: Callable[[str], str] = simplified
    to_traditional = is_traditional(counts)
    if to_traditional:
        words, plain = _chinese(counts), _converter("t2s")
        standards = map(_converter, _TRADITIONAL_STANDARDS)
        standard = min(standards, key=lambda each: _changes(words, lambda text: each(plain(text))))

        def convert(run: str) -> str:
            # One simplified character may stand for several, so traditional text is best left.
            return standard(run) if plain(run) == run else run

    def convert_line(line: str) -> str:
        if not to_traditional and simplified(line) == line:
            return line
        return _RUN.sub(lambda m: m[0] if _KANA.search(m[0]) else convert(m[0]), line)

    return convert_line


def _chinese(counts: Mapping[str, int]) -> dict[str, int]:
    return {word: count for word, count in counts.items() if _HAN.search(word)}


def _changes(words: Mapping[str, int], convert: Callable[[str], str]) -> int:
    """How many characters of the corpus the conversion would change."""
    pairs = zip(words, convert("\n".join(words)).split("\n"), strict=True)
    return sum(words[old] * sum(map(str.__ne__, old, new)) for old, new in pairs)
