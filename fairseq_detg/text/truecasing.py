"""Gives a line in capitals or in title case the case that its words have in the corpus."""

from collections import Counter
from functools import cached_property

import regex

from fairseq_detg.text.folding import ANY_APOSTROPHE
from fairseq_detg.text.scripts import is_mostly
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary

_LETTERS = r"\p{L}[\p{L}\p{M}]*+"
_PART = regex.compile(_LETTERS)
_APOSTROPHE = regex.compile(f"[{ANY_APOSTROPHE}]")
# Letters that touch a digit are a code or a unit, such as A380 or 5MB, and are no word.
_WORD = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}\d]){_LETTERS}(?:[-{ANY_APOSTROPHE}]{_LETTERS})*(?![\p{{L}}\d])"
)
_SENTENCE_START = regex.compile(r"(?<=^\W*|[.!?…:]\W+)")
_SMALL_LETTER = regex.compile(r"[\p{Ll}--ß]", regex.VERSION1)  # ß often stays among capitals
_TWO_CAPITALS = regex.compile(r"\p{Lu}\p{M}*\p{Lu}")
_CODE = regex.compile(r"\p{Ll}\p{Lu}|\d")  # such as getName or A380
_LATIN = regex.compile(r"\p{Latin}")

_MINOR_WORD_LETTERS = 4  # title case may leave a word as short as "of" or "with" as it is
_ENDING_LETTERS = 3
_VOTES_AGAINST_A_NAME = 3  # in title case, where a name that lost its capital would show


class Truecaser:
    def __init__(self, words: Vocabulary) -> None:
        self._words, self._case = words, words.letter_case

    def __call__(self, line: str) -> tuple[str, bool]:
        """Also tells whether the line was in capitals, other than those of its acronyms."""
        if not self._has_case or line[1:].islower():
            return line, False
        if _has_only_capitals(line):
            recased = self._recased(line, is_in_capitals=True)
            return recased, recased != line
        return self._recased(line, is_in_capitals=False) if self._is_title(line) else line, False

    def is_in_capitals(self, line: str) -> bool:
        return _has_only_capitals(line) and self(line)[1]

    def as_usual(self, word: str) -> str:
        """The same for all spellings of a known word. Names and codes stay as they are."""
        if not self._has_case or not self.is_own(word) or _CODE.search(word):
            return word
        return self._usual(word) or word

    def is_own(self, word: str) -> bool:
        """In a language of another script, Latin words are names, and are copied as they are."""
        return self._is_latin or not _LATIN.match(word)

    def _is_title(self, line: str) -> bool:
        inner = [m[0] for m in _WORD.finditer(line) if not _SENTENCE_START.match(line, m.start())]
        small = [word for word in inner if word.islower()]
        capitalised = [word for word in inner if _is_capitalised(word)]
        if len(small) > len(capitalised) or any(len(w) > _MINOR_WORD_LETTERS for w in small):
            return False
        # Names have capitals in any line, and so may one other word, such as German Sie.
        unusual = sum(self._usual(word).islower() for word in capitalised)
        return unusual >= max(2, len(small))

    def _recased(self, line: str, is_in_capitals: bool) -> str:
        def recase(match: regex.Match[str]) -> str:
            word = match[0]
            if not self.is_own(word) or not (is_in_capitals or _is_capitalised(word)):
                return word
            new = self._usual(word) or self._by_parts(word, is_in_capitals)
            if new.islower() and _SENTENCE_START.match(line, match.start()):
                return self._case.capitalize(new)
            return new

        return _WORD.sub(recase, line)

    def _by_parts(self, word: str, is_in_capitals: bool) -> str:
        """A parser may have cut the word beside its apostrophe: do n't, woman 's, l' Europe."""
        if mark := _APOSTROPHE.search(word):
            for cut in range(mark.start() + 1, mark.start() - 2, -1):
                if all(parts := [self._usual(word[:cut]), self._usual(word[cut:])]):
                    return "".join(parts)

        def recase(part: regex.Match[str]) -> str:
            if _APOSTROPHE.match(word, max(part.start() - 1, 0)) and part.start() > 1:
                return self._case.lower(part[0])  # an ending, as in Thomas'a
            return self._usual(part[0]) or self._guessed(part[0], is_in_capitals)

        return _PART.sub(recase, word)

    def _guessed(self, word: str, is_in_capitals: bool) -> str:
        """An unknown word goes by the known ones that end as it does."""
        small = self._case.lower(word)
        votes = self._endings[small[-_ENDING_LETTERS:]]
        if not is_in_capitals:
            return small if votes <= -_VOTES_AGAINST_A_NAME else word
        return small if votes < 0 else self._case.capitalize(small)

    def _usual(self, word: str) -> str:
        """Empty for an unknown word."""
        number = self._words.folded_id(word)
        return "" if number == UNKNOWN else self._words.words[number]

    @cached_property
    def _endings(self) -> Counter[str]:
        """For each ending, how many more words have a capital than have none."""
        votes = Counter[str]()
        for word in self._words.words:
            votes[word[-_ENDING_LETTERS:]] += -1 if word.islower() else 1
        return votes

    @cached_property
    def _has_case(self) -> bool:
        return is_mostly(r"\p{Cased}", self._words.words)

    @cached_property
    def _is_latin(self) -> bool:
        return is_mostly(r"\p{Latin}", self._words.words)


def _has_only_capitals(line: str) -> bool:
    return bool(_TWO_CAPITALS.search(line)) and not _SMALL_LETTER.search(line)


def _is_capitalised(word: str) -> bool:
    """Not so of an acronym or of McDonald, whose spelling title case does not change."""
    return word[0].isupper() and not _TWO_CAPITALS.search(word) and _PART.findall(word)[0].istitle()
