"""Cuts a line of any language into tokens, and changes or drops nothing but spaces."""

import regex

from fairseq_detg.text.scripts import UNSPACED

APOSTROPHES = "'’‘`´"

_SPACED = rf"[\p{{L}}--[{UNSPACED}]]"
# Scripts without capitals write endings straight after a number or a foreign name: 2009년, BBC는.
_CASELESS = rf"[\p{{Lo}}--\p{{Latin}}--[{UNSPACED}]]"
_CASED_OR_DIGIT = rf"[[\p{{L}}\p{{N}}--{_CASELESS}--[{UNSPACED}]]\p{{Nd}}]"
# Marks, modifier letters and invisible joiners belong to the letter before them.
_ATTACHED = rf"\p{{M}}[\p{{Lm}}--[{UNSPACED}]]\u200c\u200d\xad\u2060"
# These join only what stands on both sides: well-known, don't, u.s, l·l, 1,500 and Hebrew acronyms.
_JOINER = rf"[\-‐‑.{APOSTROPHES}]|[·״׳](?={_SPACED})|(?<=\d)[,٫٬](?=\d)"
_WORD = "|".join(
    rf"{letter}[{letter}{_ATTACHED}]*(?:(?:{_JOINER}){letter}[{letter}{_ATTACHED}]*)*"
    for letter in (_CASED_OR_DIGIT, _CASELESS)
)
_SPACE = r"\s\x1c-\x1f"  # as for `str.split`
# A few signs of Arabic and Indic scripts make one grapheme with whatever follows, even a space.
_GRAPHEME = rf"(?![{_SPACE}])(?:\p{{Grapheme_Cluster_Break=Prepend}}|\X)"
_TOKEN = regex.compile(rf"{_WORD}|\.{{2,}}|-{{2,}}|…{{2,}}|—{{2,}}|{_GRAPHEME}", regex.VERSION1)


def token_spans(line: str) -> list[tuple[int, int]]:
    """Where each token starts and ends.

    A token is a word or a number, a run of dots or dashes, or else one grapheme: a punctuation
    mark, an emoji, or a character of a script that is written without spaces.
    """
    return [match.span() for match in _TOKEN.finditer(line)]


def split_tokens(line: str) -> list[str]:
    return _TOKEN.findall(line)
