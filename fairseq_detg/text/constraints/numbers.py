"""Gives each number of a sentence, with its signs, its spelling in the target language."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from fairseq_detg.text.constraints.number_writer import NumberWriter, ascii_digits
from fairseq_detg.text.constraints.numerals import Numeral, NumeralReader
from fairseq_detg.text.constraints.source import Constraint, Place
from fairseq_detg.text.constraints.words import Words
from fairseq_detg.text.scripts import UNSPACED

_COMMA, _FRACTION = "，", "分之"
_JOINER = regex.compile(rf"%?[-–—~〜]|[:/+*=×x^|<>&_\\]{{1,3}}| ?[到至] ?|{_FRACTION}|{_COMMA}")
_RANGE = regex.compile(r" ?[-–—~〜到至或] ?|から| (?:to|or|and|bis|und|oder|[àaoye]|ou|et|до|или) ")
# These two are matched backwards from a number's start.
_BEFORE = regex.compile(
    rf"(?r)(?P<per>[百千]分之)|(?:(?<![^\s(\[\"'“（：，{UNSPACED}])(?P<sign>[-−+±负負]|零下))?"
    r"(?P<symbol>(?:(?<![A-Za-z])[A-Z]{1,2})?\p{Sc}[-−]?|\p{Sc} |%|(?<!\S)\.|(?<![!-~])[=#<>≈≤≥~])?"
)
_LATIN_BEFORE = regex.compile(r"(?r)\p{Latin}[-_.]?")
_MORE = regex.compile(r"(?<=[0十百千万萬亿億])[多余餘](?![少么麼数數])|(?<=十)[几幾]")
_SYMBOL_AFTER = regex.compile(r" ?[%‰٪℃℉]| ?°[CF]?\b|°| ?\p{Sc}(?! ?\d)|\+(?!\d)")
_LATIN_AFTER = regex.compile(r"[-'’]?\p{Latin}")
_UNIT = regex.compile(r"[A-Za-z]{1,3}\b")
_IN_DIGITS = regex.compile(r"\d++(?:[-.,:/]\d++)*+(?: ?[万萬亿億%])?")
_MINUS = {"负": "-", "負": "-", "零下": "-"}
# 5月 is May, 7成 is 70%, and 80年代 the eighties.
_CHANGES_FORM = ("月", "成", "折", "年代")
_MAKES_ORDINAL = ("世纪", "世紀", "日", "号", "號", "楼", "樓", "年级")
_MAX_SMALL = 99  # up to this, digits and words are both usual


@dataclass(frozen=True)
class _Amount:
    """Numerals that signs join, as in 3-5, 10:30 and 三分之二, with the signs round them."""

    start: int
    end: int
    numerals: list[Numeral]
    gaps: list[str]
    prefix: str
    suffix: str
    is_exceeded: bool

    @property
    def whole_value(self) -> int | None:
        """If it is one whole number."""
        value, is_single = self.numerals[0].value, not self.gaps and not self.numerals[0].up_to
        return int(value) if is_single and value is not None and value == int(value) else None


class NumberFinder:
    def __init__(self, reader: NumeralReader, writer: NumberWriter) -> None:
        self._read, self._writer = reader, writer

    def __call__(self, text: str, words: Words) -> Iterator[tuple[Place, Constraint]]:
        if not (numerals := self._read(text, words)):
            return
        done = 0
        for group in _groups(text, _with_shared_magnitudes(text, numerals)):
            amount = self._amount(text, words, group, done)
            number = self._joined(amount)
            if _LATIN_BEFORE.match(text, 0, amount.start) or _LATIN_AFTER.match(text, amount.end):
                # A4 and 20th are words, but 1,500km needs the target's separators.
                if number == text[group[0].start : group[-1].end] or not group[0].digits:
                    continue
                if unit := _UNIT.match(text, amount.end):
                    amount = replace(amount, end=unit.end(), suffix=amount.suffix + unit[0])
            if not self._is_left_to_rules(text, words, amount):
                yield (amount.start, amount.end), self._constraint(text, amount, number)
                done = amount.end

    def _amount(self, text: str, words: Words, group: list[Numeral], done: int) -> _Amount:
        before, end = _BEFORE.match(text, done, group[0].start), group[-1].end
        assert before, "it may be empty"
        # 多 may also start a longer word, such as a name.
        has_more = bool(_MORE.match(text, end)) and words.whole((end, end + 1))[1] <= end + 2
        end += has_more
        after = _SYMBOL_AFTER.match(text, end)
        prefix, suffix = before["symbol"] or "", after[0] if after else ""
        if before["per"]:
            suffix = self._writer.percent if before["per"] == "百分之" else "‰"
        elif prefix == "%" and self._read.style.puts_percent_first:
            prefix, suffix = "", "%"
        is_percentage = suffix.strip() == "%" or before["per"] == "百分之"
        if is_percentage and self._writer.style.puts_percent_first:
            prefix, suffix = "%", ""
        return _Amount(
            start=before.start(),
            end=after.end() if after else end,
            numerals=group,
            gaps=[text[a.end : b.start] for a, b in pairwise(group)],
            prefix=_MINUS.get(before["sign"], before["sign"] or "") + prefix,
            suffix=suffix,
            is_exceeded=has_more or any(numeral.is_exceeded for numeral in group),
        )

    def _joined(self, amount: _Amount) -> str:
        numerals, gaps, writer = amount.numerals, amount.gaps, self._writer
        if gaps == [_FRACTION]:
            return "/".join(
                writer.style.write(n.value) if n.value else n.digits for n in numerals[::-1]
            )
        # In a date or a time, no separator is a decimal one.
        is_code = ":" in gaps or (len(gaps) > 1 and _COMMA not in gaps)
        parts = [(is_code and ascii_digits(n.digits)) or writer.in_digits(n) for n in numerals]
        links = {"到": writer.to, "至": writer.to, _COMMA: writer.comma}
        gaps = [links.get(gap.strip(), gap) for gap in gaps]
        return "".join(part + gap for part, gap in zip(parts, [*gaps, ""], strict=True))

    def _is_left_to_rules(self, text: str, words: Words, amount: _Amount) -> bool:
        """Where they may keep the value in a way that cannot be foreseen, such as "a third"."""
        is_known = words.is_in_known_word((amount.start, amount.end))
        is_small_word = (
            not amount.numerals[0].digits and 0 < (amount.whole_value or 0) <= _MAX_SMALL
        )
        if text.startswith(_CHANGES_FORM, amount.end):
            return is_known or is_small_word
        return is_known and (
            text.endswith("第", 0, amount.start)
            or _FRACTION in amount.gaps
            or (is_small_word and (amount.is_exceeded or not self._writer.style.is_known))
        )

    def _constraint(self, text: str, amount: _Amount, number: str) -> Constraint:
        writer, value, digits = self._writer, amount.whole_value, amount.numerals[0].digits
        written = text[amount.start : amount.end]
        if not self._read.converts:
            return Constraint(written, "verbatim")
        spelling = writer.in_own_digits(amount.prefix + number + amount.suffix)
        others: list[str] = []
        is_word = value is not None and not digits
        if (
            value
            and not amount.prefix
            and (is_word or (1 < value <= _MAX_SMALL and written == digits))
        ):
            is_ordinal = text.endswith(("第", "第 "), 0, amount.start) or text.startswith(
                _MAKES_ORDINAL, amount.end
            )
            suffixes = {amount.suffix, "%"} if amount.suffix == writer.percent else {amount.suffix}
            others = [
                each + end
                for each in writer.spellings(value, is_ordinal)
                for end in sorted(suffixes)
            ]
            if is_word and value <= _MAX_SMALL and not is_ordinal and not amount.suffix:
                spelling = writer.in_one_word(value) or spelling
        if amount.is_exceeded:
            spelling, *others = map(writer.more.format, [spelling, *others])
        return Constraint(spelling, "verbatim" if spelling == written else "number", tuple(others))


def find_digits(text: str) -> Iterator[Place]:
    """The numbers that no glossary term may split."""
    return (match.span() for match in _IN_DIGITS.finditer(text))


def _with_shared_magnitudes(text: str, numerals: list[Numeral]) -> list[Numeral]:
    """In 3到5万 and "3 to 5 million", the first number has the magnitude of the second."""
    shared = list(numerals)
    for index, (low, high) in enumerate(pairwise(numerals)):
        is_range = high.power and not low.power and _RANGE.fullmatch(text, low.end, high.start)
        if is_range and low.value and high.value and low.value.scaleb(high.power) < high.value:
            value = low.value.scaleb(high.power)
            shared[index] = replace(low, value=value, digits="", power=high.power)
    return shared


def _groups(text: str, numerals: list[Numeral]) -> list[list[Numeral]]:
    groups: list[list[Numeral]] = []
    for numeral in numerals:
        gap = text[groups[-1][-1].end : numeral.start] if groups else ""
        ends_clause = gap == _COMMA and not (numeral.digits and groups[-1][-1].digits)
        if ends_clause or not _JOINER.fullmatch(gap):
            groups.append([])
        groups[-1].append(numeral)
    return groups
