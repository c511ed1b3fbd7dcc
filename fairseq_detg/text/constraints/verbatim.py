"""Finds what must come through as it is: numbers, addresses, emoji, and names in Latin script."""

from collections.abc import Iterator
from decimal import Decimal

import regex

from fairseq_detg.text.constraints.source import Constraint, Place
from fairseq_detg.text.languages import Language

_LATIN = r"\p{Latin}\p{M}"
# Spaces join only words, as in "New York". A parser for Chinese cuts such text anywhere.
_RUN = rf"[!-~{_LATIN}€£¥]+"
_NAME = rf"{_RUN}(?:(?<=[{_LATIN}]) (?=\p{{Latin}}){_RUN})*"
_EMOJI = r"(?=[\p{Emoji_Presentation}]|\p{Extended_Pictographic}\ufe0f)\X"
_CANDIDATES = {True: regex.compile(f"{_EMOJI}|{_NAME}"), False: regex.compile(f"{_EMOJI}|{_RUN}")}

_ADDRESS = regex.compile(r"://|^www\.|\w@\w|^</?\w+>")
_LETTER = regex.compile(r"\p{L}")
_NUMBER = regex.compile(r"[0-9]{1,15}(?:,[0-9]{3}){0,4}(?:\.[0-9]{1,9})?")
_MAGNITUDE = regex.compile(r" ?[十百千万萬亿億]+(?![分米克瓦卡])")
_POWERS = {"十": 1, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}
# 5月 is May, 19世纪 the 19th century, 7成 70%, and 第3 the third.
_CHANGES_FORM = regex.compile(r"(?<=第 ?)[0-9]+|[0-9]{1,2} ?(?:月|世[纪紀]|成|折)|[0-9]+ ?年代")
_SIGN = regex.compile(r"(?<![-0-9])-[0-9]|(?<!\S)\.[0-9]")
_OPENERS, _CLOSERS = "([{", ")]}"
_ENGLISH_MAGNITUDES = {"trillion": 12, "billion": 9, "million": 6}


def find_verbatim(
    text: str, with_names: bool, target_lang: str
) -> Iterator[tuple[Place, Constraint]]:
    for match in _CANDIDATES[with_names].finditer(text):
        start, end = _trimmed(text, *match.span())
        found = text[start:end]
        if _LETTER.search(found):
            if with_names or _ADDRESS.search(found):
                yield (start, end), Constraint(found, "verbatim")
        elif _NUMBER.fullmatch(found) and (magnitude := _MAGNITUDE.match(text, end)):
            power = sum(_POWERS[character] for character in magnitude[0].strip())
            value = Decimal(found.replace(",", "")).scaleb(power)
            yield (start, magnitude.end()), Constraint(_written(value, target_lang), "number")
        elif any(map(str.isdigit, found)) or not found.isascii():
            yield (start, end), Constraint(found, "verbatim")


def may_change_form(text: str, start: int) -> bool:
    """Whether the number there is better left to a rule, if there is one."""
    return bool(_CHANGES_FORM.match(text, start))


def _trimmed(text: str, start: int, end: int) -> Place:
    """Without the sentence's own punctuation at either end."""
    while start < end and text[start] in f".,;:!?\"'{_OPENERS}{_CLOSERS}-":
        if _SIGN.match(text, start):
            break
        start += 1
    unclosed = sum(
        text.count(a, start, end) - text.count(b, start, end) for a, b in ("()", "[]", "{}")
    )
    while start < end:
        last = text[end - 1]
        if last not in f".,;:!?\"'{_OPENERS}-" and not (last in _CLOSERS and unclosed < 0):
            break
        unclosed += (last in _CLOSERS) - (last in _OPENERS)
        end -= 1
    return start, end


def _written(value: Decimal, language: str) -> str:
    if Language.of(language).code != "en":
        return f"{value.normalize():f}"
    for word, power in _ENGLISH_MAGNITUDES.items():
        share = value.scaleb(-power).normalize()
        if share >= 1 and len(f"{share:f}") <= 5:
            return f"{share:f} {word}"
    return f"{value.normalize():,f}"
