"""Rules that translate a word by way of a small change in its spelling."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.unknown.spelling import END, START, composed, substrings, without_accents

MAX_EDIT = 5  # letters replaced, with the edge of the word counted as one
MIN_STEM = 3  # letters left as they are

# What the changed word has to be.
SOURCE_WORD = "source"  # a known word, whose translation is then written
TARGET_WORD = "target"  # a word of the target language
ANY_WORD = "any"

Translate = Callable[[str], tuple[str, float] | None]  # a known word's translation, and its share


class Edit(NamedTuple):
    """Javanese omahe is Indonesian rumahnya by an edit that drops the e and has the suffix nya."""

    old: str  # if it is empty, the edit drops all accents
    new: str
    yields: str
    prefix: str = ""  # these are added to the translation
    suffix: str = ""

    def pack(self) -> str:
        return "\t".join(self)

    @staticmethod
    @lru_cache(CACHED_WORDS)
    def unpack(packed: str) -> "Edit":
        return Edit(*packed.split("\t"))

    def translations(
        self, letters: str, translate: Translate, is_target_word: Callable[[str], bool]
    ) -> Iterator[tuple[str, float]]:
        """Each with the share of the known word's uses in which it is translated so."""
        for changed in self._applied(letters):
            if self.yields == SOURCE_WORD:
                if found := translate(changed):
                    yield composed(self.prefix + found[0] + self.suffix), found[1]
            elif self.yields == ANY_WORD or is_target_word(composed(changed)):
                yield composed(changed), 1

    def _applied(self, letters: str) -> Iterator[str]:
        if not self.old:
            yield without_accents(letters)
        elif len(letters) - len(self.old.strip(START + END)) >= MIN_STEM:
            padded, at = START + letters + END, -1
            while (at := padded.find(self.old, at + 1)) >= 0:
                yield (padded[:at] + self.new + padded[at + len(self.old) :])[1:-1]


def editable_parts(letters: str) -> list[str]:
    """All that may be the `old` of an edit for this word."""
    return ["", *substrings(START + letters + END, MAX_EDIT)]
