"""Gives a corrected sentence its correction again, with other numbers or another final mark."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

import regex

from fairseq_detg.decoder.corrections.keys import SENTENCE, SourceKeys
from fairseq_detg.decoder.corrections.store import Reader
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.text.constraints.source import Constraint
from fairseq_detg.text.markup import Markup
from fairseq_detg.text.markup_removal import take_apart

_FINAL_MARKS = r"[\p{Sentence_Terminal}…,;:，；：、]"
_IS_FINAL = regex.compile(f"{_FINAL_MARKS}+")
_ENDING = regex.compile(rf"(?r)\s*(?:{_FINAL_MARKS}\s*)*$")
_NUMBER = "\x01"  # no text has this
_AMOUNT = re.compile(r"\W*\d[\d\W]*")
_CANDIDATES = 200  # the newest corrections that differ only in their numbers and final marks


@dataclass(frozen=True)
class _Variable:
    """All in which two sources with one key may differ."""

    numbers: list[list[str]]  # each with its spellings in the target language, the usual one first
    ending: str
    layout: list[str]  # the prefix, the marks and the suffix
    in_capitals: bool


@dataclass(frozen=True)
class Remembered:
    number: int
    text: str
    has_layout: bool  # whether the text has the line's tags and layout already
    needs_capitals: bool


def sentence_entry(sentence: Prepared, keys: SourceKeys, target: str) -> tuple[str, str]:
    key, variable = _split(sentence, keys)
    return key, json.dumps([asdict(variable), target], ensure_ascii=False)


def recall(
    reader: Reader, sentence: Prepared, keys: SourceKeys, end: Callable[[str, str], str]
) -> Remembered | None:
    """`end` gives a translation the target's form of a final mark of the source."""
    key, wanted = _split(sentence, keys)
    rows = [(number, json.loads(value)) for number, value in reader.find(key, _CANDIDATES)]
    stored = [(number, _Variable(**fields), target) for number, (fields, target) in rows]
    # The newest prevails, but a question and a statement may each have their own.
    stored.sort(key=lambda row: (row[1].numbers != wanted.numbers, row[1].ending != wanted.ending))
    for number, had, target in stored:
        has_layout = had.layout == wanted.layout and (
            had.ending == wanted.ending or not any(had.layout)
        )
        text = target if has_layout or not any(had.layout) else _bare(target)
        if (adapted := _with_numbers(text, had.numbers, wanted.numbers)) is None:
            continue
        if had.ending != wanted.ending:
            adapted = end(_ENDING.sub("", adapted, count=1), wanted.ending)
        return Remembered(number, adapted, has_layout, wanted.in_capitals and not had.in_capitals)
    return None


def _split(sentence: Prepared, keys: SourceKeys) -> tuple[str, _Variable]:
    words, source = list(keys.words), sentence.source
    while len(words) > 1 and _IS_FINAL.fullmatch(words[-1]):
        words.pop()
    numbers = {at: each for at, each in sorted(source.constraints.items()) if _is_number(each)}
    markup = sentence.given.markup or Markup()
    variable = _Variable(
        [[each.text, *each.alternatives, source.tree.words[at]] for at, each in numbers.items()],
        "".join(source.tree.words[len(words) :]),
        [markup.prefix, *(mark.text for mark in markup.marks), markup.suffix],
        sentence.given.in_capitals,
    )
    masked = [_NUMBER if at in numbers else word for at, word in enumerate(words)]
    return SENTENCE + keys.joined(masked), variable


def _is_number(constraint: Constraint) -> bool:
    is_digits = constraint.reason == "verbatim" and _AMOUNT.fullmatch(constraint.text)
    return constraint.reason == "number" or bool(is_digits)


def _bare(line: str) -> str:
    """Without its tags and layout."""
    bare = take_apart(line)
    letters = list(bare.text)
    for at, literal in zip(bare.markup.literals, bare.literals, strict=True):
        letters[at] = literal
    return "".join(letters) or line


def _with_numbers(text: str, old: list[list[str]], new: list[list[str]]) -> str | None:
    """None if a number has changed that the text does not plainly have."""
    places: dict[tuple[int, int], str | None] = {}
    for before, after in zip(old, new, strict=True):
        free = (
            (start, end)
            for start, end in _occurrences(text, before)
            if all(end <= first or last <= start for first, last in places)
        )
        if place := next(free, None):
            places[place] = None if before[0] == after[0] else after[0]
        elif before[0] != after[0]:
            return None
    for (start, end), number in sorted(places.items(), reverse=True):
        text = text[:start] + (number or text[start:end]) + text[end:]
    return text


def _occurrences(text: str, spellings: list[str]) -> Iterator[tuple[int, int]]:
    """Not as a part of a longer number, nor of an ordinal, whose ending depends on the number."""
    for spelling in spellings:
        pattern = rf"(?<![\d\p{{Cased}}]|\d[.,]){regex.escape(spelling)}(?![\d\p{{Cased}}]|[.,]\d)"
        if spelling == spellings[0] or not regex.search(r"\d\p{Cased}", spelling):
            yield from (found.span() for found in regex.finditer(pattern, text, regex.IGNORECASE))
