"""Takes a line apart into the text for the parser and all that must bypass it."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from fairseq_detg.limits import MAX_SEGMENT_CHARACTERS
from fairseq_detg.text.constraints.literals import Found, find_literals
from fairseq_detg.text.constraints.names import ForeignScripts
from fairseq_detg.text.constraints.source import blanked
from fairseq_detg.text.markup import Mark, Markup, Role, partners
from fairseq_detg.text.scripts import UNSPACED, WIDE_PUNCTUATION, clean

# What the parser sees of a literal. Parsers take it for a name.
STAND_IN = "X"

_LINE_BREAK = regex.compile(r"[\n-\r\x1c-\x1f\x85\u2028\u2029]")
_CONTROL = regex.compile(r"[\x00-\x08\x0e-\x1b\x7f\ufeff\ud800-\udfff]")
_BULLET = (
    r"[•◦▪▫■□●○◆◇‣⁃▶►★☆※→✓✔①-⑳]"
    r"|(?:[-–—*+·]|>++|#{1,6}|\[[ xX]\]|\(?(?:[0-9]{1,3}|[a-z]|[ivx]{2,4})\))(?=\s)"
    r"|(?:[0-9]{1,3}\.){1,5}(?=\s)"
    rf"|(?:[-·]|#{{1,6}}|[0-9]{{1,3}}[.、．]|[(（]?[0-9]{{1,3}}[)）])(?=[{UNSPACED}])"
    r"|-(?=\p{Lu}[\p{Ll}'])"
)
_LEAD = regex.compile(rf"(?:\s++|{_BULLET})*+")
_TRAIL = regex.compile(r"(?r)(?:\s#++)?\s*+")
# A lone number and Chinese punctuation are worth translating, as the target writes them its way.
_TRANSLATABLE = regex.compile(r"\p{L}|^[。，！？]+$|^[-+\p{Sc}]*\d+(?:[.,]\d+)+ ?[%\p{Sc}]?$")
_TAG = regex.compile(r"<(/?)([\w:.-]*)")
# XLIFF's tags that stand for the two halves of a pair.
_HALVES = {"bpt": "ept", "bx": "ex", "sc": "ec"}
_COMPARISON = regex.compile(r"<[\w.]+(?:\s+[\w.]+)+\s*>|<[0-9]+>")
_SPACED_END = regex.compile(rf"[^\s(\[“‘«'\-{UNSPACED}{WIDE_PUNCTUATION}]")
_SPACED_START = regex.compile(rf"(?![{UNSPACED}])\w")


@dataclass(frozen=True)
class BareLine:
    """Places in it count the characters of `text`."""

    text: str  # clean and in NFC, with a stand-in for each literal
    markup: Markup
    literals: list[str]  # as they were written, one for each place in `markup.literals`


@dataclass(frozen=True)
class _Piece:
    written: str
    role: Role | None = None  # of a mark
    is_literal: bool = False


def one_line(text: str) -> str:
    """Without line breaks and control characters."""
    return _LINE_BREAK.sub(" ", _CONTROL.sub("", text).strip("\r\n"))


def take_apart(line: str, foreign: ForeignScripts | None = None) -> BareLine:
    """A line with nothing to translate is all prefix, unless it is blank."""
    line = one_line(line)
    pieces = _pieces(line, foreign)
    if not _TRANSLATABLE.search("".join(p.written for p in pieces if _is_text(p)).strip()):
        return BareLine("", Markup(line if clean(line) else ""), [])
    if len(pieces) == 1 and not _has_layout(line):  # as most lines are
        return BareLine(unicodedata.normalize("NFC", clean(line)), Markup(), [])
    prefix, inner, suffix = _peel(pieces)
    bare = _joined(inner)
    return replace(bare, markup=replace(bare.markup, prefix=prefix, suffix=suffix))


def with_stand_ins(line: str) -> BareLine:
    """For training text, which keeps its layout and emoji since its translation has them too."""
    return _joined([replace(piece, role=None) for piece in _pieces(line)])


def without_tags(line: str) -> str:
    """For training text, whose tags must not become rules."""
    if "<" not in line or len(line) > MAX_SEGMENT_CHARACTERS:  # a longer one is not used
        return line
    parts, last, is_apart = [], " ", False
    pieces = _pieces(line)
    for previous, piece in pairwise([_Piece(""), *pieces]):
        if piece.role and piece.written.startswith("<"):
            is_apart |= _separates(previous, piece)
        else:
            parts += [" " * (is_apart and _needs_space(last, piece.written[0])), piece.written]
            last, is_apart = piece.written[-1], False
    return "".join(parts)


def _has_layout(text: str) -> bool:
    return any(found and found[0] for found in (_LEAD.match(text), _TRAIL.match(text)))


def _is_text(piece: _Piece) -> bool:
    return not piece.role and not piece.is_literal


def _pieces(line: str, foreign: ForeignScripts | None = None) -> list[_Piece]:
    found = list(find_literals(line))
    if foreign:
        places = foreign.find(blanked(line, [(each.start, each.end) for each in found]))
        found = sorted([*found, *(Found(*place, "literal") for place in places)])
    if not found:
        return [_Piece(line)] if line else []
    paired = _paired(line, found)
    pieces, done = [], 0
    for each in found:
        written = line[each.start : each.end]
        role = paired.get(each.start, "break" if each.kind == "break" else "point")
        if each.kind == "tag" and role == "point" and _COMPARISON.fullmatch(written):
            continue  # as in "a<b and c>d"
        is_literal = each.kind == "literal"
        pieces.append(_Piece(line[done : each.start]))
        pieces.append(_Piece(written, None if is_literal else role, is_literal))
        done = each.end
    return [piece for piece in (*pieces, _Piece(line[done:])) if piece.written]


def _paired(line: str, found: list[Found]) -> dict[int, Role]:
    """By their starts, the tags that have a partner. Of two pairs that cross, one has."""
    roles: dict[int, Role] = {}
    opened: list[tuple[str, int]] = []
    awaited: Counter[str] = Counter()
    for each in found:
        if each.kind != "tag" or not (tag := _TAG.match(line, each.start)):
            continue
        name = tag[2].lower()
        if tag[1] or name in _HALVES.values():
            while awaited[name]:
                inner, start = opened.pop()
                awaited[inner] -= 1
                if inner == name:
                    roles[start], roles[each.start] = "open", "close"
                    break
        elif name in _HALVES or line[each.end - 2] != "/":
            opened.append((_HALVES.get(name, name), each.start))
            awaited[opened[-1][0]] += 1
    return roles


def _peel(pieces: list[_Piece]) -> tuple[str, list[_Piece], str]:
    """Takes off the layout at both ends, and every mark there that wraps no word or all."""
    first, lead = 0, 0
    for first, piece in enumerate(pieces):
        following = pieces[first + 1].written[:1] if first + 1 < len(pieces) else ""
        found = _is_text(piece) and _LEAD.match(piece.written + following.replace("\t", " "))
        lead = min(found.end(), len(piece.written)) if found else 0
        if not piece.role and lead < len(piece.written):
            break
    last = max(k for k, p in enumerate(pieces) if not p.role and not p.written.isspace())
    head, body, tail = pieces[:first], pieces[first : last + 1], pieces[last + 1 :]
    head.append(_Piece(body[0].written[:lead]))
    body[0] = replace(body[0], written=body[0].written[lead:])
    if _is_text(body[-1]) and (trail := _TRAIL.match(body[-1].written)):
        tail.insert(0, _Piece(trail[0]))
        body[-1] = _Piece(body[-1].written[: trail.start()])

    whole = [*head, *body, *tail]
    other = partners([Mark("", piece.role or "point", 0) for piece in whole])
    inside = range(len(head), len(head) + len(body))
    stay = {*inside, *(other[k] for k in inside if k in other)}
    return (
        "".join(whole[k].written for k in range(inside.start) if k not in stay),
        [whole[k] for k in sorted(stay) if whole[k].written],
        "".join(whole[k].written for k in range(inside.stop, len(whole)) if k not in stay),
    )


def _joined(pieces: list[_Piece]) -> BareLine:
    parts: list[str] = []
    marks, places, size, has_space, is_apart = [], [], 0, False, False
    padded = [_Piece(""), *pieces, _Piece("")]
    for previous, piece, following in zip(padded, pieces, padded[2:], strict=False):
        if piece.role:
            spaced = previous.written[-1:].isspace(), following.written[:1].isspace()
            marks.append(Mark(piece.written, piece.role, size, spaced))
            is_apart |= _separates(previous, piece)
            continue
        text = STAND_IN if piece.is_literal else unicodedata.normalize("NFC", clean(piece.written))
        has_space |= piece.written[0].isspace()
        if text:
            if parts and (has_space or (is_apart and _needs_space(parts[-1][-1], text[0]))):
                text = f" {text}"
            parts.append(text)
            size += len(text)
            places += [size - 1] * piece.is_literal
            has_space, is_apart = piece.written[-1].isspace(), False
    literals = [piece.written for piece in pieces if piece.is_literal]
    return BareLine("".join(parts), Markup(marks=marks, literals=places), literals)


def _separates(previous: _Piece, mark: _Piece) -> bool:
    """A pair may start or end inside a word, but `<br>` and `</td><td>` stand between two."""
    return mark.role in ("point", "break") or (previous.role, mark.role) == ("close", "open")


def _needs_space(before: str, after: str) -> bool:
    return bool(_SPACED_END.match(before) and _SPACED_START.match(after))
