"""Finds what is copied because it is not in the source language: names, codes, other scripts."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import regex

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.constraints.literals import end_without_punctuation
from fairseq_detg.text.constraints.source import Place
from fairseq_detg.text.constraints.words import Words
from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import UNSPACED

_SAMPLE_SIZE = 2000
_MIN_SHARE = 0.02  # of the frequent words' letters, for a script to be the language's own
_UNIT = regex.compile(
    rf"[[\p{{L}}\p{{M}}\u200c\u200d]--[{UNSPACED}]]++|[{UNSPACED}][\p{{M}}ー]*+", regex.VERSION1
)
_INSIDE_FOREIGN = regex.compile(r"[\p{Zs}\p{Cf}]*+|[-'’・.]|[,.]? (?:\d{1,4} )?")

# A parser for Chinese cuts Latin text anywhere.
_RUN = regex.compile(r"(?!\p{M})[!-~\p{Latin}\p{M}]++")
_FIRST = regex.compile(r"[^.,;:!?\"'()\[\]{}-]|(?<!-)-(?=[0-9])")
_AMOUNT = regex.compile(r"(?r)(?:(?<![A-Za-z])[A-Z]{1,2}\$|\$)?[0-9][0-9.,]*")
_MAGNITUDE = regex.compile(r" ?[多余]?[万萬亿億]|[千百]万")
_LATIN = regex.compile(r"\p{Latin}")
_MODEL_NUMBER = regex.compile(r"[0-9]++(?:\.[0-9]++)*+(?! ?[年月日号岁歲个個万萬亿億千百多%])")
_IDENTIFIER = regex.compile(
    r"(?<![\w.,'’-])(?:[a-z]+(?:[A-Z][a-z0-9]+)+|(?=[A-Za-z]*+-?[0-9])(?=[0-9-]*+[A-Z])[A-Z0-9]++(?:-[A-Z0-9]++)*+"
    r"|[A-Za-z]{1,3}[0-9][\w]*+(?:\.[0-9]++)*+)(?![\w'’-])"
)


class ForeignScripts:
    """Knows the source language's scripts, from its tag and from the corpus's words."""

    def __init__(self, language: Language, frequent_words: Sequence[str]) -> None:
        self._letter, self._words = language.letter, frequent_words
        self._is_foreign = lru_cache(CACHED_WORDS)(self._is_foreign_letter)

    def find(self, text: str) -> list[Place]:
        """Runs of words in another script. Latin is left out, as words such as T恤 have it."""
        if text.isascii() or not any(map(self._is_foreign, set(text))):
            return []
        found: list[Place] = []
        for unit in _UNIT.finditer(text):
            letters = [letter for letter in unit[0] if _script(letter)]
            if letters and all(map(self._is_foreign, letters)):
                goes_on = found and _INSIDE_FOREIGN.fullmatch(text, found[-1][1], unit.start())
                found.append((found.pop()[0] if goes_on else unit.start(), unit.end()))
        return found

    def _is_foreign_letter(self, character: str) -> bool:
        if (script := _script(character)) in ("", "LATIN"):
            return False
        return not (self._letter and self._letter.match(character)) and script not in self._own

    @cached_property
    def _own(self) -> set[str]:
        counts = Counter(filter(None, map(_script, "".join(self._words[:_SAMPLE_SIZE]))))
        return {script for script, count in counts.items() if count >= _MIN_SHARE * counts.total()}


def _script(character: str) -> str:
    """The first word of a letter's name, such as CYRILLIC or CJK. Empty for anything else."""
    letter = unicodedata.normalize("NFKD", character)[0]
    if unicodedata.category(letter) not in ("Lu", "Ll", "Lt", "Lo"):
        return ""
    return unicodedata.name(letter, "").partition(" ")[0]


def find_latin_names(text: str, words: Words) -> list[Place]:
    """In a text of another script. Spaces join words and model numbers: iPhone 15 Pro Max."""
    found: list[Place] = []
    for run in _RUN.finditer(text):
        if not (first := _FIRST.search(text, *run.span())):
            continue
        start, end = first.start(), end_without_punctuation(text, first.start(), run.end())
        if _MAGNITUDE.match(text, end) and (amount := _AMOUNT.match(text, start, end)):
            end = amount.start()  # as in US$5万
        goes_on = bool(found) and text[found[-1][1] : start] == " "
        if goes_on and (number := _MODEL_NUMBER.match(text, start)) and number.end() == end:
            following = words.overlapping((end, end + 1))
            if not any(words.tree.xpos[word] == "M" for word in following):  # a measure word
                found[-1] = found[-1][0], end
        elif _LATIN.search(text, start, end):
            found.append((found.pop()[0] if goes_on else start, end))
    return found


def find_identifiers(text: str) -> Iterator[Place]:
    """In a text of Latin script, words such as getName, A380 and v2.1."""
    return (match.span() for match in _IDENTIFIER.finditer(text))
