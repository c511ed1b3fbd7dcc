"""A paragraph as every format hands it over: text, and the markup that stands within it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal

import regex

from fairseq_detg.text.scripts import UNSPACED, WIDE_PUNCTUATION

# A pair (open, close) wraps the translation of what it wrapped. A literal is a word that must not
# change, such as code. A point stands between words, and a break ends a sentence there. An anchor
# is a point that cannot be seen, and so may stand inside a word.
Kind = Literal["text", "open", "close", "literal", "point", "break", "anchor"]

_TOUCHING = f"[{UNSPACED}{WIDE_PUNCTUATION}]"
_IDLE_LINE_BREAK = regex.compile(rf"(?<={_TOUCHING})[ \t]*+\r?\n\s*+(?={_TOUCHING})")


@dataclass(frozen=True)
class Inline:
    kind: Kind
    value: Any  # the text, or whatever its format needs in order to write it again
    name: str = ""  # that the two halves of a pair share


Paragraph = Sequence[Inline]


def text(value: str) -> Inline:
    return Inline("text", value)


def unwrapped(value: str) -> str:
    """Text whose lines were broken only for the look of its file."""
    return " ".join(f"<{_IDLE_LINE_BREAK.sub('', value)}>".split())[1:-1]


def as_string(paragraph: Paragraph) -> str:
    """For a format whose markup is written as strings."""
    return "".join(each.value for each in paragraph)


def well_formed(paragraph: Paragraph) -> list[Inline]:
    """Joins neighbouring texts, and makes a point of each half that has no partner in its place."""
    found: list[Inline] = []
    opened: list[int] = []
    by_name: dict[str, int] = {}

    def give_up(index: int) -> None:
        by_name[found[index].name] -= 1
        found[index] = replace(found[index], kind="point")

    for each in paragraph:
        if each.kind == "open":
            opened.append(len(found))
            by_name[each.name] = by_name.get(each.name, 0) + 1
        elif each.kind == "close" and not by_name.get(each.name):
            each = replace(each, kind="point")
        elif each.kind == "close":
            while found[index := opened.pop()].name != each.name:
                give_up(index)
            by_name[each.name] -= 1
        found.append(each)
    for index in opened:
        give_up(index)
    return _joined(found)


def _joined(paragraph: Paragraph) -> list[Inline]:
    found: list[Inline] = []
    for is_text, group in groupby(paragraph, lambda each: each.kind == "text"):
        run = list(group)
        found += [text(as_string(run))] if is_text else run
    return found
