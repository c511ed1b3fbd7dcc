"""Input to translate, which is lines of text or CoNLL-U."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_SEGMENT_CHARACTERS, MAX_SEGMENT_WORDS
from fairseq_detg.parsing.line_parser import is_too_long
from fairseq_detg.text.conllu import SEGMENT_COMMENT, parse_trees
from fairseq_detg.text.constraints.names import ForeignScripts
from fairseq_detg.text.markup_removal import BareLine, take_apart
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.tree import Tree

TOO_LONG = (
    f"the segment has more than {MAX_SEGMENT_WORDS} words or {MAX_SEGMENT_CHARACTERS} "
    "characters; put each sentence on a line of its own"
)

_WORD_LINE = re.compile(r"[0-9]+([-.][0-9]+)?(\t[^\t]*){5}")
_LOOKAHEAD = 1000


def checked_line(line: str, name: str | Path, number: int) -> str:
    """Clean and in NFC."""
    cleaned = unicodedata.normalize("NFC", clean(line))
    if is_too_long(cleaned):
        raise FileError(name, number, TOO_LONG)
    return cleaned


def bare_line(line: str, foreign: ForeignScripts, name: str | Path, number: int) -> BareLine:
    """Tags and layout count towards the limit on characters, but are no words."""
    if len(line) > MAX_SEGMENT_CHARACTERS:
        line = checked_line(line, name, number)  # it may be mostly spaces
    bare = take_apart(line, foreign)
    checked_line(bare.text, name, number)
    return bare


def read_segments(lines: Iterable[str], name: str | Path, form: str | None) -> Iterator[str | Tree]:
    """`form` is "text" or "conllu". Otherwise the name decides, or else the first lines."""
    remaining = iter(lines)
    opening: list[str] = []
    if not form and ".conllu" in Path(name).suffixes:
        form = "conllu"
    while not form and len(opening) < _LOOKAHEAD and (line := next(remaining, None)) is not None:
        opening.append(line)
        if SEGMENT_COMMENT.match(line.strip()) or _WORD_LINE.match(line.strip()):
            form = "conllu"
        elif line.strip() and not line.lstrip().startswith("#"):
            form = "text"
    whole = chain(opening, remaining)
    # A line of text is put in NFC later, when its literals have been taken out.
    composed = (unicodedata.normalize("NFC", line) for line in whole)
    yield from parse_trees(composed, name) if form == "conllu" else whole
