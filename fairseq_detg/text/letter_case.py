"""Small and capital letters, which pair differently in Turkish and its relatives."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import regex

_SAMPLE_SIZE = 5000
_MIN_DOTLESS_SHARE = 0.1  # Turkish has a third, and other languages next to none
_GREEK_STRESS = regex.compile(r"(?<=\p{Greek}\p{M}*)\u0301")


@dataclass(frozen=True)
class LetterCase:
    dotless: bool = False  # whether I pairs with ı, and İ with i

    @classmethod
    def of(cls, texts: Sequence[str]) -> "LetterCase":
        """As these lines or words show it."""
        sample = "".join(texts[:: len(texts) // _SAMPLE_SIZE + 1])
        return cls(sample.count("ı") > _MIN_DOTLESS_SHARE * sample.count("i"))

    def lower(self, text: str) -> str:
        """Unlike case folding, this keeps ß and the final sigma."""
        if self.dotless:
            return text.replace("I", "ı").lower().replace("i\u0307", "i")
        return text.lower()

    def upper(self, text: str) -> str:
        """Greek in capitals has no stress marks."""
        capitals = unicodedata.normalize("NFD", self._dotted(text).upper())
        return unicodedata.normalize("NFC", _GREEK_STRESS.sub("", capitals))

    def capitalize(self, text: str) -> str:
        """Only the first letter changes."""
        return self._dotted(text[:1]).title() + text[1:]

    def _dotted(self, text: str) -> str:
        return text.replace("i", "İ") if self.dotless else text
