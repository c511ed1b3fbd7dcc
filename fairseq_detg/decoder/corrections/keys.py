"""The form in which corrections match source text, however that is cut into words."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.constraints.source import Source
from fairseq_detg.text.folding import fold
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.scripts import UNSPACED

# A key starts with one of these.
SENTENCE, PHRASE, LINK, BAN = "SPLB"

_LETTER = rf"[\w--[{UNSPACED}]]"
_IDLE_SPACE = regex.compile(rf"(?<!{_LETTER})\s+|\s+(?!{_LETTER})", regex.VERSION1)


def text_key(text: str, case: LetterCase) -> str:
    """Folded, and with spaces only between the words of a script that needs them."""
    return _IDLE_SPACE.sub("", fold(text, case))


_word_key = lru_cache(CACHED_WORDS)(text_key)


class SourceKeys:
    def __init__(self, source: Source, case: LetterCase) -> None:
        self.words = [_word_key(word, case) for word in source.tree.words]
        self._gaps = [""] * len(self.words)
        for at in range(1, len(self.words)):
            if source.places[at - 1][1] != source.places[at][0]:
                around = f"{self.words[at - 1][-1:]} {self.words[at][:1]}"
                self._gaps[at] = " " * (_IDLE_SPACE.search(around) is None)

    def spans_from(self, first: int) -> Iterator[tuple[int, str]]:
        """The last word and the key of each span that starts here."""
        key = ""
        for last in range(first, len(self.words)):
            key += self._gaps[last] * (last > first) + self.words[last]
            yield last, key

    def joined(self, words: list[str]) -> str:
        """The key of the sentence's first words, if they were these."""
        return "".join(gap + word for gap, word in zip(self._gaps, words, strict=False))

    def starts(self, first: int, last: int) -> list[int]:
        """Where each word of a span starts in the span's key."""
        spans = zip(range(first, last + 1), self.spans_from(first), strict=False)
        return [len(key) - len(self.words[at]) for at, (_, key) in spans]
