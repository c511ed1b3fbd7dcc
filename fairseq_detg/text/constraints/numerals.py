"""Finds the numerals of a sentence and reads their values, by its language's conventions."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import regex

from fairseq_detg.text.constraints.han_numerals import (
    DIGITS,
    POINT,
    POINTS,
    POWERS,
    read_digits,
    read_numeral,
)
from fairseq_detg.text.constraints.number_style import NumberStyle
from fairseq_detg.text.constraints.number_words import NumberWordReader, NumberWords
from fairseq_detg.text.constraints.words import Words
from fairseq_detg.text.languages import Language

_HAN_DIGITS = "".join(DIGITS)
_UNITS = "".join(unit for unit in POWERS if unit not in "兆조억만천백")
_ARABIC = r"\d++(?:[.,'’٫٬]\d++)*+"
_HAN = rf"[{_HAN_DIGITS}{_UNITS}]"
# 만큼 is a particle, and 조 is also an article of a law.
_KOREAN = r"(?<=[\d천백])(?:[억천백]|만(?!큼)|조(?= ?[원달\d]))"
_MORE = "多余餘几幾"
_DIGIT = regex.compile(r"\d")
_NUMERIC = regex.compile(rf"{_HAN}|[\p{{N}}\p{{Sc}}%半双雙俩倆仨廿卅元]")
_NO_DIGIT = regex.compile(f"[ {_MORE}]")
_LAST_UNITS = regex.compile(rf"(?r)[{''.join(POWERS)}]*$")
_VAGUE = regex.compile("[几幾]|[数數][十百千万萬]")
_TENS_AND_SOME = regex.compile("十[几幾]")
_NEIGHBOURS = regex.compile("一[两兩二]|[两兩二]三|三[四五]|四五|五六|六七|七八|八九")
# These come before numbers such as 2.5 that name something. So do most capitalised words.
_LABEL = regex.compile(
    r"(?i:\b(?:v|ver|versions?|sections?|chapters?|figures?|fig|tables?)\.?"
    r"|§|版本[是为]?|[第图表]) ?$"
)
_LIKE_LABEL = regex.compile(r"\d+\.\d\d?")
_YEAR = regex.compile(r"(?:19|20)\d\d")
_WORD_BEFORE = regex.compile(r"\b(\p{Lu}\p{L}*) $")
_AFTER_LABEL = regex.compile(r" ?(?:[ap]\.?m\b|版)")
_MAX_NUMBER_WORDS = 16
_MIN_GUARDED = 3  # one and two are also articles, "both", "once" and "twice"


@dataclass(frozen=True)
class Numeral:
    start: int
    end: int
    value: Decimal | None  # None for a date, a version or a code, which is written as `digits`
    digits: str = ""  # if it has no magnitude, and is not in words
    power: int = 0  # of its last magnitude
    is_exceeded: bool = False  # as in 20多万
    up_to: Decimal | None = None  # as in 三四百


class NumeralReader:
    def __init__(self, language: Language, known: Container[str], converts: bool) -> None:
        self.style, self._language, self._known = NumberStyle(language), language, known
        self._reads_han = converts and language.script in ("Hans", "Hant", "Jpan")
        self._reads_words = converts and not self._reads_han and language.script != "Kore"
        self.converts = converts

    def __call__(self, text: str, words: Words) -> list[Numeral]:
        found, at = [], 0
        while match := self._run.search(text, at):
            numeral = self._mixed(text, *match.span(), words) if self.converts else None
            if not numeral and (digit := _DIGIT.search(text, *match.span())):
                numeral = self._plain(text, digit.start())
            found += [numeral] if numeral else []
            at = numeral.end if numeral else match.end()
        if self._reads_words:
            found += self._spelt(text, words)
        return sorted(found, key=lambda numeral: numeral.start)

    def is_numeric(self, word: str) -> bool:
        """Whether a word may have to do with a number, as 第九, "twentieth" and "%" do."""
        if not self.converts or _NUMERIC.search(word):
            return True
        return not self._reads_han and self._word_reader.may_start_number(word)

    @cached_property
    def _arabic(self) -> regex.Pattern[str]:
        spaced = r"(?<![\d.,])[1-9]\d{0,2}(?: \d{3}(?!\d))++(?:,\d++)?|"
        return regex.compile(spaced * (self.style.separators[0] == ",") + _ARABIC)

    @cached_property
    def _run(self) -> regex.Pattern[str]:
        """Digits and numerals in a row. Their number is bounded, as a run may be read again."""
        trillion = "|兆" * (self._language.script in ("Jpan", "Hant"))  # elsewhere it is "mega"
        inner = (
            rf"{_ARABIC}|{_HAN}{trillion}|{_KOREAN}|(?<=\d) (?=[万萬亿億千百])|(?<=[만억조]) (?=\d)"
            rf"|(?<=[\d十百千])[{_MORE}](?=[万萬亿億])|(?<={_HAN})[{POINTS}](?=[{_HAN_DIGITS}])"
        )
        return regex.compile(rf"(?:{_ARABIC}{f'|{_HAN}' * self._reads_han})(?:{inner}){{0,40}}")

    def _plain(self, text: str, start: int) -> Numeral:
        match = self._arabic.match(text, start)
        assert match, "a digit is there"
        written, end = match[0], match.end()
        value = self.style.read(written) if self.converts else None
        if value is not None and (magnitude := self._magnitude.match(text, end)):
            power = self.style.magnitudes[magnitude[1].lower()]
            return Numeral(start, magnitude.end(), value.scaleb(power), power=power)
        is_code = written.isdecimal() and len(written) > 1 and not int(written[0])
        if is_code or self._is_label(text, start, end):
            value = None
        return Numeral(start, end, value, written)

    @cached_property
    def _magnitude(self) -> regex.Pattern[str]:
        longest_first = sorted(map(regex.escape, self.style.magnitudes), key=len, reverse=True)
        return regex.compile(rf"(?i) ({'|'.join(longest_first) or '(?!)'})(?![\w-])")

    def _is_label(self, text: str, start: int, end: int) -> bool:
        """Whether it is a version, a section or a time that looks like a quantity."""
        if not _LIKE_LABEL.fullmatch(text, start, end):
            return False
        before = text[max(0, start - 30) : start]
        name = _WORD_BEFORE.search(before)
        opens_sentence = name and not before[: name.start()].strip()[-1:].isalnum()
        is_name = name and not (opens_sentence and name[1].lower() in self._known)
        is_amount = text[end : end + 2].strip()[:1] == "%"
        return not is_amount and bool(
            is_name or _LABEL.search(before) or _AFTER_LABEL.match(text, end)
        )

    def _mixed(self, text: str, start: int, end: int, words: Words) -> Numeral | None:
        """A numeral with a magnitude, or one in Han characters."""
        is_small = DIGITS.get(text[start:end], _MIN_GUARDED) < _MIN_GUARDED  # as most numerals are
        if text[start:end].isascii() or (is_small and "分之" not in text):
            return None
        start, end = _own_part(text, start, end, words)
        if start >= end:
            return None
        if not text[start].isdecimal():
            return self._han(text, start, end, words)
        while not text[start:end].isascii():
            if numeral := _read(text, start, end):
                return numeral
            end -= 1
        return None

    def _han(self, text: str, start: int, end: int, words: Words) -> Numeral | None:
        written, is_known = text[start:end], words.is_in_known_word((start, end))
        if _VAGUE.search(text, max(0, start - 1), end + 1) and not _TENS_AND_SOME.search(
            text, start, end + 1
        ):
            return None
        if text.startswith(("分", "刻"), end) and POINT.search(written):
            return None if is_known else _time(text, start, end)
        if len(written) > 2 and (digits := read_digits(written)):
            if len(digits) == 4 and text.startswith("年", end):
                return Numeral(start, end + 1, None, digits)
            is_idiom = words.whole((start, end)) != (start, end) or written[0] == written[1]
            return None if is_known or is_idiom else Numeral(start, end, None, digits)
        # In 三百五十千米, the last character is the unit's.
        numeral = _read(text, start, end) or (
            _read(text, start, end - 1) if written[-1] == "千" else None
        )
        if not numeral and not is_known:
            numeral = _rough(text, start, end)
        return numeral if numeral and self._is_number(text, numeral, words) else None

    def _is_number(self, text: str, numeral: Numeral, words: Words) -> bool:
        """Many words, names and idioms hold numerals, so the parser's words and tags must agree."""
        start, end = place = numeral.start, numeral.end
        if text.endswith("分之", 0, start) or text.startswith("分之", end):
            return True
        size, (left, right) = end - start, words.whole(place)
        rest = [part for part in (text[left:start], text[end:right]) if part]
        tags = {words.tree.upos[word] for word in words.overlapping(place)}
        if size == 1:
            return tags == {"NUM"} and not rest and (numeral.value or 0) >= _MIN_GUARDED
        if (size == 2 and ("PROPN" in tags or len(rest) == 2)) or text.startswith(
            ("一点一点", "一点一滴"), start
        ):
            return False
        if not rest or (tags == {"NUM"} and text[end:right] in tuple(_MORE)):
            return True
        is_plain = size > 4 or all(len(part) == 1 or part in self._known for part in rest)
        return is_plain and not words.is_in_known_word(place)

    @cached_property
    def _word_reader(self) -> NumberWordReader:
        return NumberWordReader(NumberWords(self._language), self.style.magnitudes)

    def _spelt(self, text: str, words: Words) -> Iterator[Numeral]:
        """A single word may mean something else too, so it needs a tag or must be unknown."""
        reader, places, first = self._word_reader, words.places, 0
        while reader.knows_words and first < len(places):
            start, found = places[first][0], None
            opening = text[start : places[first][1]]
            last_possible = min(first + _MAX_NUMBER_WORDS, len(places))
            for last in range(first, last_possible) if reader.may_start_number(opening) else ():
                written = text[start : places[last][1]]
                if "\n" in written or "," in written:
                    break
                # A last word that adds nothing, such as "and", is not the number's.
                if (value := reader.read(written)) and (not found or value != found[1]):
                    found = last, value
            if not found:
                first += 1
                continue
            last, value = found
            is_sure = last > first or not words.is_known(first) or words.tree.upos[first] == "NUM"
            is_name = last == first and words.tree.upos[first] == "PROPN"
            if (
                value >= _MIN_GUARDED
                and is_sure
                and not is_name
                and self._stands_alone(words, first, last)
            ):
                yield Numeral(start, places[last][1], Decimal(value))
            first = last + 1

    def _stands_alone(self, words: Words, first: int, last: int) -> bool:
        """Not a part of what cannot be read, such as "nineteen eighty-seven" or "twenty-first"."""
        beside = [words.tree.words[k] for k in (first - 1, last + 1) if 0 <= k < len(words.places)]
        return not any(word == "-" or self._word_reader.read(word) for word in beside)


def _own_part(text: str, start: int, end: int, words: Words) -> tuple[int, int]:
    """Without the characters at either end that belong to another word."""
    first, last = (words.overlapping((start, end))[side] for side in (0, -1))
    starts_inside = first != last and words.places[first][0] < start and not text[start].isdecimal()
    if (
        starts_inside and words.is_known(first) and text[start - 1] not in "第之约約近"
    ):  # as in 统一
        start = words.places[first + 1][0]
    (word_start, word_end), tag = words.places[last], words.tree.upos[last]
    is_word = (words.is_known(last) or tag == "PROPN") and tag != "NUM"
    if start < word_start and end < word_end and is_word:  # as in 一起, 千米 and 百度
        is_year = _YEAR.fullmatch(text, start, word_start)
        # 两万五千米 is 25,000 metres, however it is cut.
        is_needed = text[max(start, word_start - 2)] in "万萬零" and text[word_start] != "一"
        if is_year or (text.startswith(("一", "百", "千", "万一"), word_start) and not is_needed):
            end = word_start
    if end - start > 2 and text[end - 2] in _UNITS:  # In 三万一年 and 五百两, the last is no digit.
        is_article = (
            text[end - 1] == "一" and text[end - 2] != "十" and text[end : end + 1].isalpha()
        )
        end -= is_article or text[end - 1] in "两兩"
    return start, start + len(text[start:end].rstrip())


def _time(text: str, start: int, end: int) -> Numeral | None:
    """三点五十分 is 3:50."""
    hour, minute, *_ = (
        read_numeral(part.removeprefix("零")) for part in POINT.split(text[start:end])
    )
    if hour is None or minute is None or text[end] != "分":
        return None
    return Numeral(start, end + 1, None, f"{hour:f}:{int(minute):02}")


def _rough(text: str, start: int, end: int) -> Numeral | None:
    """Two digits in a row give a range: 三四百 is 300 to 400."""
    if not (pair := _NEIGHBOURS.search(text, start, end)):
        return None
    low, high = (
        read_numeral(text[start : pair.start()] + digit + text[pair.end() : end])
        for digit in pair[0]
    )
    return Numeral(start, end, low, up_to=high) if low and high else None


def _read(text: str, start: int, end: int) -> Numeral | None:
    written = _NO_DIGIT.sub("", text[start:end])
    value = read_numeral(written) if text[end - 1] not in f" {_MORE}" else None
    if value is None:
        return None
    units = _LAST_UNITS.search(written)
    power = sum(POWERS[unit] for unit in units[0].lstrip("十拾")) if units else 0
    is_exceeded = any(more in text[start:end] for more in _MORE)
    return Numeral(start, end, value, power=power, is_exceeded=is_exceeded)
