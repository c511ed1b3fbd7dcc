"""What is not language in a line: placeholders, addresses, code, tags and pictures.

Every repetition here is bounded, or else starts only once in a run of the characters that it
takes, so that a scan is linear in the line's length.
"""

from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

import regex

from fairseq_detg.text.scripts import UNSPACED, WIDE_PUNCTUATION

Kind = Literal["literal", "tag", "picture", "break"]

# In these scripts a word may touch a literal, as Korean's particles do.
_TOUCHING = rf"{UNSPACED}\p{{Hangul}}"
_IN_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}_]--[{_TOUCHING}]]"
_START, _END = rf"(?<!{_IN_WORD})", rf"(?!{_IN_WORD})"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*+"

_ATTRIBUTES = r"""(?:\s++[\w:.@-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]+))?){0,50}"""
_TAG = rf"</?(?:[A-Za-z][\w:.-]*+|[0-9]{{1,2}}){_ATTRIBUTES}\s*+/?>"
_DECLARATION = r"<!--(?:(?!<!--).)*?-->|<[!?][A-Za-z][^<>]*+>"
# The content of these is code: that of the first is shown, and that of XLIFF's is native markup.
_CODE_NAMES, _NATIVE_NAMES = "code|kbd|samp|tt|var|pre", "script|style|ph|it|bpt|ept"

_CONVERSION = (
    r"[-+#0'_^]{0,3}(?:[0-9]{1,3}|\*(?:[0-9]\$)?)?(?:\.(?:[0-9]{1,3}|\*(?:[0-9]\$)?)?)?"
    r"(?:<PRI\w{1,12}>|(?:hh|ll|I64|[hlLqjztEO])?[A-Za-z]|@)"
)
_PRINTF = rf"%(?:[0-9]{{1,2}}\$|\([\w.]{{1,80}}\))?{_CONVERSION}"
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_PLACEHOLDER = "|".join(
    [
        r"%[A-Z][A-Z0-9_]{2,80}%(?![a-z])",
        _PRINTF,
        r"%%|%[1-9](?![0-9]|[.,][0-9])",
        rf"[$#%]?{_BRACES}",
        r"<%[^%]*+%>",
        rf"\$\({_NAME}\)|(?<![A-Z])\${_NAME}",
    ]
)
# Placeholders that touch, or that only a sign joins, are one: %Y-%m-%d. A unit may follow: %dms.
# After a digit, % is a percent sign.
_PLACEHOLDERS = (
    rf"(?!(?<=[0-9])%)(?:{_PLACEHOLDER})(?:[-:/.,=x_@]?(?:{_PLACEHOLDER}))*"
    rf"(?:[A-Za-z]{{1,2}}{_END}|\.[a-z]{{2,4}}{_END})?"
)

_IN_ADDRESS = rf"[^\s<>\"`“”‘’«»…—{WIDE_PUNCTUATION}\p{{Emoji_Presentation}}{_TOUCHING}]"
# Text without spaces goes on right after an address, so it is taken only as a part of its own.
_ADDRESS_REST = rf"(?:{_IN_ADDRESS}|(?<=[/\\=#_(+-]|/\w{{1,20}}:)[{_TOUCHING}]++)++"
_ADDRESS = "|".join(
    [
        rf"{_START}(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.|mailto:){_ADDRESS_REST}",
        rf"(?<![.+-]){_START}[A-Za-z0-9._+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++",
        rf"(?<![/.)\]<]){_START}(?:(?:~|\.\.?)/|/(?=[A-Za-z._])){_ADDRESS_REST}",
        rf"{_START}(?:[A-Za-z]:\\|\\\\(?=\w)|\.\.?\\(?![nrt]\b)){_ADDRESS_REST}",
        rf"(?:\$\{{?{_NAME}\}}?|%[A-Z_]++%)[/\\](?![nrt]\b){_ADDRESS_REST}",
        # A host or a file. Abbreviations such as z.B. and a.m. have shorter parts.
        rf"(?<![-./]){_START}(?:[A-Za-z0-9_*-]++[./]){{1,20}}(?<=\.)"
        rf"(?:[a-z][a-z0-9]{{2,4}}|(?<=\w{{3}}\.)[a-z]{{1,2}}){_END}(?:[/:](?=\w){_ADDRESS_REST})?",
    ]
)
_FLAG = (
    rf"(?<![^\s(\[|\"'“‘„«{UNSPACED}{WIDE_PUNCTUATION}])"
    rf"(?:--[a-z][A-Za-z0-9-]*+(?:={_IN_ADDRESS}*[\w>}}])?|-(?:[A-Za-z]|[a-z]{{2,3}})){_END}"
)
_ACCENTED = "[A-Za-z](?:acute|grave|uml|circ|tilde|cedil|ring|slash|caron|zlig)"
_CODE = "|".join(
    [
        rf"(?<!`){_START}(?P<ticks>`{{1,3}}+)[^`]++(?P=ticks)(?![`%]){_END}",
        # An entity for an apostrophe or an accented letter is part of its word.
        rf"{_START}(?:[A-Za-z]*+&(?:#0?39|#x27|apos|rsquo|{_ACCENTED});(?=[A-Za-z]))++[A-Za-z]++",
        rf"{_START}[A-Za-z]++&(?:{_ACCENTED});",
        r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});",
        rf"(?<![.>]|::){_START}{_NAME}(?:(?:\.|::|->){_NAME})*+(?:\(\)|(?<=(?:::|->)\w+))",
        rf"{_START}(?=_{{0,2}}[A-Za-z0-9]++_++[A-Za-z0-9]|__[a-z]++__){_NAME}{_END}",
        rf"{_START}(?:[A-Za-z]{{1,7}}\+\+|[A-Z]#|0x[0-9A-Fa-f]++|[@#][A-Za-z_]{_IN_WORD}++)",
        rf"(?<![^\s({UNSPACED}])\.(?:[A-Z]{{2,}}+|[a-z]{{2,}}+){_END}",
        r"(?:(?<![0-9])[0-9]++)?[¼-¾⅐-⅞]",
        # GPT-3.5 and python3.11, but not amounts such as USD2.5 and ke-1.000.
        rf"{_START}[A-Za-z]++(?:-|(?<=[a-z]{{3}}))[0-9]++(?:\.[0-9]{{1,2}}+)++[A-Za-z]?{_END}",
    ]
)
_EMOJI = r"(?:(?=\p{Emoji_Presentation}|[\p{Extended_Pictographic}0-9#*]\ufe0f)\X)++"
_EMOTICON = "|".join(
    [
        r"¯\\_\(ツ\)_/¯",
        r"[(（](?=[^\s()（）]{0,12}[\^ω▽◕≧´╯‿Д])(?:(?!\w\w\w)[^\s()（）0-9]){3,12}[)）]",
        rf"{_START}(?:[\^T>@*oO;=-]_{{1,3}}[\^T<@*oO;=-]|\^[-.o]?\^|<3(?![.,][0-9]| ?\w)){_END}",
        rf"(?<![^\s.!?{UNSPACED}{WIDE_PUNCTUATION}])[:;]['-]?(?:\)++|[(DPp]{_END})",
    ]
)


class Found(NamedTuple):
    start: int
    end: int
    kind: Kind


def _element(names: str) -> str:
    """It ends at its first closing tag, and the scan gives up at the next opening one."""
    return "|".join(
        rf"(?i:<{name}{_ATTRIBUTES}\s*+(?<!/)>(?:(?!</?{name}\b).)*+</{name}>)"
        for name in names.split("|")
    )


@cache
def _scanner() -> regex.Pattern[str]:
    groups = {
        "element": _element(_CODE_NAMES),
        "tag": f"{_element(_NATIVE_NAMES)}|{_DECLARATION}|{_TAG}",
        "picture": f"{_EMOJI}|{_EMOTICON}",
        "address": _ADDRESS,
        "flag": _FLAG,
        "literal": f"{_PLACEHOLDERS}|{_CODE}",
        "break": r"(?<![ \t]) *+\t[ \t]*+|(?:\\[nrt])++",
    }
    return regex.compile("|".join(f"(?P<{n}>{p})" for n, p in groups.items()), regex.VERSION1)


# Most lines have none of this, and are spared the scanner and the time to compile it.
_HINT = regex.compile(
    r"[\t#$&*+/<=@\\^_`{\ufe0f¼-¾⅐-⅞ω▽◕≧´╯‿Д\p{Emoji_Presentation}]|%\S|\.[A-Za-z]|[:;]\S"
    r"|(?<![A-Za-z])-[A-Za-z]|\(\)|->|0x|[-a-z][0-9]++\.[0-9]"
)
_RUN_SO_FAR = regex.compile(r"(?r) *+\S*+")  # a literal starts no further before its hint
_KINDS: dict[str | None, Kind] = {"tag": "tag", "picture": "picture", "break": "break"}
_UNNUMBERED = regex.compile(rf"%%|(%{_CONVERSION}|\{{(?:[:!][^{{}}]*+)?\}})")


def find_literals(text: str) -> Iterator[Found]:
    """In order. A flag is one with the literals that follow it, as in `-rf ./build`."""
    held, takes_more, at = None, False, 0
    while match := _next_match(text, at):
        (start, at), group = match.span(), match.lastgroup
        if group == "address":
            at = end_without_punctuation(text, start, at)
        found = Found(start, at, _KINDS.get(group, "literal"))
        if held and takes_more and found.kind == "literal" and text[held.end : start] == " ":
            held = Found(held.start, at, "literal")
            continue
        if held:
            yield held
        held, takes_more = found, group == "flag"
    if held:
        yield held


def _next_match(text: str, at: int) -> regex.Match[str] | None:
    hint = _HINT.search(text, at)
    run = hint and _RUN_SO_FAR.match(text, at, hint.start())
    return _scanner().search(text, run.start()) if run else None


def end_without_punctuation(text: str, start: int, end: int) -> int:
    """Leaves out the sentence's own marks, and closing brackets that were opened further left."""
    unclosed = sum(
        text.count(a, start, end) - text.count(b, start, end) for a, b in ("()", "[]", "{}")
    )
    while end > start + 1:
        last = text[end - 1]
        if last not in ".,;:!?\"'([{-।؟،" and not (last in ")]}" and unclosed < 0):
            break
        unclosed += (last in ")]}") - (last in "([{")
        end -= 1
    return end


def series_of(literal: str) -> str | None:
    """Literals of one series must keep their order: tags, and placeholders such as %s and {}."""
    if literal.startswith("<") and literal.endswith(">"):
        return "tags"
    return "placeholders" if any(_UNNUMBERED.findall(literal)) and "://" not in literal else None


def is_emoji(text: str) -> bool:
    return not text.isascii() and not text.isalpha() and bool(regex.fullmatch(_EMOJI, text))
