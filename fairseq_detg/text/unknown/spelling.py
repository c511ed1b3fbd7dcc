"""The features of a word's spelling, as both training and translation see them."""

import unicodedata
from functools import cache

import regex

from fairseq_detg.text.chinese_script import simplified
from fairseq_detg.text.scripts import UNSPACED

START, END = "\x02", "\x03"  # they stand for the edges of a word
MAX_CHARACTERS = 40  # anything longer is no word, and is not taken apart

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_MARKS = regex.compile(r"\p{Mn}")
_DIGIT = regex.compile(r"\d")
_MAX_NGRAM = 4
_STEM_SIZES = range(4, 11)


@cache
def script_of(character: str) -> str:
    """The first word of a letter's Unicode name, such as LATIN or CJK. Other signs have none."""
    if unicodedata.category(character) not in ("Lu", "Ll", "Lo"):
        return ""
    return unicodedata.name(unicodedata.normalize("NFKC", character)[0], "").partition(" ")[0]


def scripts_of(word: str) -> set[str]:
    return set(map(script_of, word)) - {""}


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.search(word))


def is_plain_word(word: str) -> bool:
    """A guess at anything else might lose a number, or take too long."""
    return len(word) <= MAX_CHARACTERS and bool(scripts_of(word)) and not _DIGIT.search(word)


def letters_of(word: str) -> str:
    """In lower case, with accents and Hangul syllables taken apart."""
    return unicodedata.normalize("NFD", word.replace("İ", "i").lower())


def characters_of(word: str) -> list[str]:
    """One for each of the word's own, in lower case and in one Chinese script."""
    return [*map(_folded, word)]


@cache
def _folded(character: str) -> str:
    return simplified(character.lower())


def composed(letters: str) -> str:
    return unicodedata.normalize("NFC", letters)


def without_accents(letters: str) -> str:
    return _MARKS.sub("", letters)


def substrings(text: str, longest: int) -> list[str]:
    """Each one once, the shortest first."""
    sizes = range(1, longest + 1)
    return [*dict.fromkeys(text[at : at + n] for n in sizes for at in range(len(text) - n + 1))]


def meaningful_parts(word: str) -> list[str]:
    """What a word may share with words of like meaning: its characters, or else its stem."""
    if is_unspaced(word):
        return substrings("".join(characters_of(word)), _MAX_NGRAM)
    letters = letters_of(word)
    return [letters[:size] for size in _STEM_SIZES if size <= len(letters)]


def contexts(word: str) -> list[list[str]]:
    """For each character: itself alone, with the next, with the one before, and with both."""
    padded = [START, *characters_of(word), END]
    return [
        [own, f" {own}{after}", f"{before}{own} ", before + own + after]
        for before, own, after in zip(padded, padded[1:], padded[2:], strict=False)
    ]
