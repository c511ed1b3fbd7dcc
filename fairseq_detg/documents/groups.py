"""Binds markup that no word may come between into one piece, for as long as it is translated."""

from collections.abc import Iterator

import regex

from fairseq_detg.documents.inline import Inline, Kind, Paragraph, text

_RAISED = ("sup", "sub")
_WORD_END = regex.compile(r"(?r)[\p{Latin}\p{Greek}0-9]*")
_WORD_START = regex.compile(r"[\p{Latin}\p{Greek}0-9]*")
_MAX_SYMBOL = 2  # characters, as in m², CO₂ and 10³
_MAX_PIECES = 50


class _Group(tuple[Inline, ...]):
    pass


def group(kind: Kind, pieces: Paragraph, name: str = "") -> Inline:
    return Inline(kind, _Group(pieces), name)


def ungrouped(paragraph: Paragraph) -> Iterator[Inline]:
    waiting = list(reversed(paragraph))
    while waiting:
        if isinstance((each := waiting.pop()).value, _Group):
            waiting += reversed(each.value)
        else:
            yield each


def with_wordless_pairs_bound(paragraph: Paragraph) -> list[Inline]:
    """Such as a linked picture, or the number of a footnote. The paragraph is well formed."""
    found: list[Inline] = []
    opened: list[int] = []
    is_in_formula = False
    for each in paragraph:
        if is_in_formula and each.kind == "text" and (rest := _matched(_WORD_START, each.value)):
            found[-1] = group("literal", [found[-1], text(rest)])
            each = text(each.value[len(rest) :])
            if not each.value:
                continue
        is_in_formula = False
        opened += [len(found)] * (each.kind == "open")
        found.append(each)
        if each.kind != "close" or len(found) - (start := opened.pop()) > _MAX_PIECES:
            continue
        pair = found[start:]
        shown = "".join(inner.value for inner in pair if inner.kind == "text")
        if any(inner.kind in ("literal", "break") for inner in pair):
            continue
        if not shown:
            found[start:] = [group("point", pair)]
        elif each.name in _RAISED and not any(map(str.isalpha, shown)):
            del found[start:]
            symbol = _take_symbol(found)
            is_in_formula = bool(symbol)
            found.append(group("literal" if symbol else "point", [*symbol, *pair]))
    return found


def _take_symbol(found: list[Inline]) -> list[Inline]:
    """What a raised or lowered number belongs to, if that is no word."""
    if found and found[-1].kind == "literal":
        return [found.pop()]
    if not found or found[-1].kind != "text":
        return []
    before = found[-1].value
    if not 0 < len(symbol := _matched(_WORD_END, before)) <= _MAX_SYMBOL:
        return []
    found[-1:] = [text(before.removesuffix(symbol))] * (before != symbol)
    return [text(symbol)]


def _matched(pattern: regex.Pattern[str], value: str) -> str:
    return match[0] if (match := pattern.match(value)) else ""
