"""Cuts HTML into tokens that keep every byte, and tells which of them may be translated."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from itertools import accumulate
from typing import Literal, NamedTuple

# These are a part of a sentence. Any other element ends one.
_CODE = {"code", "kbd", "samp", "tt", "var", "math", "svg"}
_PHRASING = {
    *_CODE,
    *("a", "abbr", "acronym", "b", "bdi", "bdo", "big", "br", "cite", "data", "del", "dfn", "em"),
    *("font", "i", "img", "input", "ins", "mark", "nobr", "q", "rb", "rp", "rt", "ruby", "s"),
    *("small", "span", "strike", "strong", "sub", "sup", "time", "u", "wbr"),
}
_NEVER_TRANSLATED = {*_CODE, "script", "style", "pre", "textarea", "rt", "rp", "xmp", "listing"}
_VOID = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param"),
    *("source", "track", "wbr"),
}
# An element whose end tag may be left out, with those whose start ends it. Any block ends a `p`.
_ENDED_BY = {
    "li": ("li",),
    **dict.fromkeys(("dt", "dd"), ("dt", "dd")),
    **dict.fromkeys(("td", "th"), ("td", "th", "tr", "tbody", "tfoot")),
    "tr": ("tr", "tbody", "tfoot"),
    "option": ("option", "optgroup"),
    **dict.fromkeys(("rt", "rp"), ("rt", "rp", "rb")),
    "head": ("body",),
}
_INSIDE_PARAGRAPH = {*_PHRASING, "button", "label", "select", "option", "script", "textarea"}


@dataclass(frozen=True)
class Token:
    kind: Literal["text", "start", "end", "other"]
    raw: str = ""
    name: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    is_void: bool = False
    is_fixed: bool = False  # whether it is, or lies within, what must not be translated
    is_in_sentence: bool = False  # which a fixed token is if it belongs to a literal


class _Tokenizer(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__(convert_charrefs=False)
        self._lines = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
        self.found: list[tuple[int, Token]] = [(0, Token("other"))]
        self.feed(source)
        if re.match("</?[A-Za-z!]", self.rawdata) and not self.cdata_elem:  # a tag that is cut off
            self._add(Token("other"))
            return
        self.close()

    def _add(self, token: Token) -> None:
        if token.kind != "text" or self.found[-1][1].kind != "text":
            line, column = self.getpos()
            self.found.append((self._lines[line - 1] + column, token))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add(Token("start", name=tag, attributes=dict(attrs), is_void=tag in _VOID))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add(Token("start", name=tag, attributes=dict(attrs), is_void=True))

    def handle_endtag(self, tag: str) -> None:
        self._add(Token("end", name=tag))

    def handle_data(self, data: str) -> None:
        self._add(Token("text"))

    def handle_comment(self, data: str) -> None:
        self._add(Token("other"))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """The base class fails on an unknown one, which browsers take for a comment."""
        try:
            return super().parse_marked_section(i, report)
        except AssertionError:
            self.handle_comment("")
            return self.rawdata.find(">", i) + 1 or len(self.rawdata)

    handle_entityref = handle_charref = handle_data  # type: ignore[assignment]
    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def tokenize(source: str) -> list[Token]:
    """Their `raw` texts are the source, end to end."""
    found = _Tokenizer(source).found
    ends = [*(start for start, _ in found[1:]), len(source)]
    pairs = zip(found, ends, strict=True)
    return [replace(token, raw=source[start:end]) for (start, token), end in pairs if start < end]


class _Element(NamedTuple):
    name: str
    is_fixed: bool = False
    is_literal: bool = False  # whether it is fixed, and within a sentence


class Scope:
    """Follows which elements are open, and so tells what of each token may be translated."""

    def __init__(self) -> None:
        self._open = [_Element("")]
        self._counts = Counter[str]()

    def __call__(self, token: Token) -> Token:
        while token.kind == "start" and _ends(token.name, self._open[-1].name):
            self._pop()
        element = self._open[-1]
        is_inline = not token.name or token.name in _PHRASING or "-" in token.name
        if token.kind == "end" and self._counts[token.name]:
            while (element := self._pop()).name != token.name:
                pass
        elif token.kind == "start":
            stated = (token.attributes.get("translate") or "").lower()
            is_marked = (
                stated == "no" or "notranslate" in (token.attributes.get("class") or "").split()
            )
            is_fixed = (
                is_marked
                or token.name in _NEVER_TRANSLATED
                or (element.is_fixed and stated != "yes")
            )
            is_literal = element.is_literal if element.is_fixed else is_inline
            element = _Element(token.name, is_fixed, is_fixed and is_literal)
            if not token.is_void:
                self._open.append(element)
                self._counts[token.name] += 1
        is_in_sentence = element.is_literal if element.is_fixed else is_inline
        return replace(token, is_fixed=element.is_fixed, is_in_sentence=is_in_sentence)

    def _pop(self) -> _Element:
        self._counts[self._open[-1].name] -= 1
        return self._open.pop()


def _ends(name: str, opened: str) -> bool:
    return name not in _INSIDE_PARAGRAPH if opened == "p" else name in _ENDED_BY.get(opened, ())
