"""Writes numbers as the target language and its corpus do."""

import unicodedata
from decimal import Decimal
from functools import cached_property, lru_cache

import regex

from fairseq_detg.text.constraints.number_style import NumberStyle
from fairseq_detg.text.constraints.number_words import NumberWords
from fairseq_detg.text.constraints.numerals import Numeral
from fairseq_detg.text.languages import Language
from fairseq_detg.text.vocabulary import Vocabulary

_DIGIT = regex.compile(r"\d")
_MILLION = 6


class NumberWriter:
    def __init__(self, language: Language, vocabulary: Vocabulary) -> None:
        self.style, self._words = NumberStyle(language), NumberWords(language)
        self._vocabulary = vocabulary
        self.spellings = lru_cache(maxsize=4096)(self._spellings)
        # CLDR has only signs for these two.
        self.to, self.more = (" to ", "more than {}") if language.code == "en" else ("-", "{}+")
        self.comma = "，" if language.script in ("Hans", "Hant", "Jpan") else ", "

    def in_digits(self, numeral: Numeral) -> str:
        value, digits, style = numeral.value, ascii_digits(numeral.digits), self.style
        if value is None or digits.isdecimal() or (digits and not style.is_known):
            return digits
        if digits:
            return style.write(value, grouped=len(digits) > len(f"{value:f}"))
        if numeral.up_to:
            return style.write_large(value) + self.to + style.write_large(numeral.up_to)
        # "2.0375 million" keeps its magnitude, if the target has a word for the same one.
        share = value.scaleb(-numeral.power).normalize()
        if numeral.power >= _MILLION and share < 1000:
            return style.write_with_magnitude(share, numeral.power) or style.write_large(value)
        return style.write_large(value)

    def in_one_word(self, value: int) -> str | None:
        """If the corpus has that word."""
        return next((w for w in self._words.spell(value, limit=1) if self._count(w)), None)

    def in_own_digits(self, text: str) -> str:
        """In those of the corpus's most frequent number."""
        return text.translate(self._own_digits)

    @cached_property
    def percent(self) -> str:
        """What follows a percentage that the source has in words."""
        word = self.style.percent_word
        return f" {word}" if self._count(word) > self._count("%") else "%"

    def number_words(self) -> list[str]:
        """For the numbers from two to a hundred, and for magnitudes."""
        spelt = [text for value in range(2, 100) for text in self._words.spell(value, limit=2)]
        hundred = (text.split()[-1] for text in self._words.spell(100))
        return [*spelt, *hundred, *self.style.magnitudes]

    def _spellings(self, value: int, is_ordinal: bool) -> tuple[str, ...]:
        """Every way in which a rule may write a whole number."""
        style, number, spelt = self.style, Decimal(value), self._words.spell(value)
        # "A hundred" has no word for one.
        ones = tuple(f"{one} " for one in self._words.spell(1))
        found: list[str | None] = [*spelt]
        found += [text.partition(" ")[2] for text in spelt if text.startswith(ones)]
        found += [str(value), style.write(number)]
        for power in range(3, len(str(value))):
            found.append(style.write_with_magnitude(number.scaleb(-power).normalize(), power))
        if is_ordinal:
            found += self._words.spell(value, "ordinal")
            found += [word for word in self._with_endings if word[:-2] == str(value)]
        return tuple(dict.fromkeys(filter(None, found)))

    @cached_property
    def _with_endings(self) -> list[str]:
        """The corpus's words such as 5th."""
        return [w for w in self._vocabulary.words if w[:-2].isdecimal() and w[-2:].isalpha()]

    @cached_property
    def _own_digits(self) -> dict[int, int]:
        usual = next((word[0] for word in self._vocabulary.words if word.isdecimal()), "0")
        digit = unicodedata.normalize("NFKC", usual)
        return {ord("0") + k: ord(digit) - int(digit) + k for k in range(10)}

    def _count(self, word: str) -> int:
        ids = self._vocabulary.ids
        return int(self._vocabulary.counts[ids[word]]) if word in ids else 0


def ascii_digits(text: str) -> str:
    return text if text.isascii() else _DIGIT.sub(lambda digit: str(int(digit[0])), text)
