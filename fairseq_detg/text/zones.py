"""Finds zones: pairs of brackets or quotation marks, with the words between them."""

import unicodedata
from collections.abc import Iterable, Sequence

import regex

from fairseq_detg.text.scripts import UNSPACED
from fairseq_detg.text.tree import ROOT, Tree

Zone = tuple[int, int]  # where its two marks are

# What may close each quotation mark. German closes with “ and may open with ».
_QUOTES = {
    **{'"': '"”', "“": '”"', "„": '“”"', "”": "”", "«": "»", "»": "«»"},
    **{"'": "'’", "‘": "’'", "‚": "‘’'", "‹": "›", "›": "‹"},
}
_APOSTROPHES = "'’‘"
_EITHER_END = "\"'”»›"  # only the spaces around these tell whether they may open

MARK = regex.compile(r"[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"'＂]")
_IN_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]", regex.VERSION1)


def is_paired_mark(word: str) -> bool:
    """Whether a word is a bracket or a quotation mark, and cannot be an apostrophe."""
    return bool(MARK.fullmatch(word)) and word not in _APOSTROPHES


def find_stuck_mark(word: str) -> tuple[int, int] | None:
    """The place of the first bracket or quotation mark that a longer word has."""
    if len(word) > 1 and not word.isalnum():
        for found in MARK.finditer(word):
            at, mark = found.start(), found[0]
            # Hebrew writes its acronyms with a quotation mark inside.
            is_inner = mark == '"' and len(_IN_WORD.findall(word[max(at - 1, 0) : at + 2])) == 2
            if is_paired_mark(mark) and not is_inner:
                return at, at + 1
    return None


def has_paired_mark(word: str) -> bool:
    return is_paired_mark(word) or find_stuck_mark(word) is not None


def partner(mark: str) -> str:
    """A bracket's other half. Any other mark is its own."""
    if not is_paired_mark(mark) or unicodedata.category(mark) not in ("Ps", "Pe"):
        return mark
    halves = ("LEFT", "RIGHT") if unicodedata.category(mark) == "Ps" else ("RIGHT", "LEFT")
    try:
        return unicodedata.lookup(unicodedata.name(mark).replace(*halves))
    except KeyError:
        return mark


def pair_marks(text: str, places: Iterable[int]) -> list[Zone]:
    """Pairs the marks at those rising places of the text. Inner zones come before outer ones."""
    marks = {at: unicodedata.normalize("NFKC", text[at]) for at in places}
    has_odd_quote = sum(mark == '"' for mark in marks.values()) % 2
    zones: list[Zone] = []
    opened: list[tuple[int, str]] = []  # each place, with the marks that may close it
    for at, mark in marks.items():
        before, after = text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
        if mark == '"' and has_odd_quote and before.isdigit():  # it stands for inches
            has_odd_quote = False
            continue
        depths = (depth for depth in reversed(range(len(opened))) if mark in opened[depth][1])
        if _may_close(mark, before, after) and (depth := next(depths, None)) is not None:
            zones.append((opened[depth][0], at))
            del opened[depth:]
        elif _may_open(mark, before, after):
            opened.append((at, _QUOTES.get(mark) or partner(mark)))
    return zones


def _may_open(mark: str, before: str, after: str) -> bool:
    if mark not in _QUOTES:
        return unicodedata.category(mark[0]) == "Ps"
    if mark not in _EITHER_END:
        return mark not in _APOSTROPHES or not _IN_WORD.match(before)
    is_tokenized = mark == '"' and before.isspace()
    return not _IN_WORD.match(before) and (is_tokenized or not after.isspace())


def _may_close(mark: str, before: str, after: str) -> bool:
    starts_word = bool(_IN_WORD.match(after))
    if mark in _APOSTROPHES:
        return not starts_word
    return not (mark == '"' and starts_word and before.isspace())


def zones_at_gaps(size: int, zones: Sequence[Zone]) -> list[int]:
    """The column `zones` of csrc/search/sentence.h, for a sentence of so many words."""
    innermost = [0] * (size + 1)
    for opening, closing in reversed(zones):
        innermost[opening + 1 : closing + 1] = [opening + 1] * (closing - opening)
    return innermost


def heads_around(tree: Tree, zones: Sequence[Zone]) -> list[int]:
    """Heads by which each zone has one top word, which holds its marks.

    No word from outside depends on another of the zone's words. So a grammar over the tree keeps
    the zone whole, as long as it moves none of the top word's dependents across the marks.
    """
    heads, marks = list(tree.heads), {mark for zone in zones for mark in zone}
    enclosed: set[int] = set()  # by an inner zone, under its top word
    for zone in zones:
        inside = range(zone[0], zone[1] + 1)
        free = [word for word in inside if word not in enclosed]
        ranks = {word: (word in marks, tree.upos[word] == "PUNCT") for word in free}
        top = highest = word = min(free, key=ranks.__getitem__)
        while (word := heads[word]) != ROOT:
            if word in inside:
                highest = word
                top = word if ranks.get(word) == ranks[top] else top
        heads[top] = heads[highest]
        for word, head in enumerate(heads):
            crosses = (word in inside) != (head in inside)
            if word != top and (crosses or word in zone or head in zone):
                heads[word] = top
        enclosed.update(word for word in free if word != top)
    return heads
