"""Reads Chinese and Japanese numerals, also mixed with digits, and Korean ones after digits."""

from decimal import Decimal

import regex

from fairseq_detg.text.constraints.number_style import MAX_DIGITS

DIGITS = {
    **{digit: value for value, digit in enumerate("零一二三四五六七八九")},
    **{digit: value for value, digit in enumerate("〇壹贰叁肆伍陆柒捌玖") if digit != "陆"},
    **{"两": 2, "兩": 2, "貳": 2},
}
# The largest first, which is the order in which a numeral is taken apart.
POWERS = {
    **dict.fromkeys("兆조", 12),
    **dict.fromkeys("亿億억", 8),
    **dict.fromkeys("万萬만", 4),
    **dict.fromkeys("千仟천", 3),
    **dict.fromkeys("百佰백", 2),
    **dict.fromkeys("十拾", 1),
}
POINTS = "点點"
POINT = regex.compile(f"[{POINTS}]")

_ARABIC = regex.compile(r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?")
_MYRIAD = 4


def read_numeral(text: str) -> Decimal | None:
    """None unless it is well formed, which 千万, 万一 and 一五一十 are not."""
    if len(text) > 2 * MAX_DIGITS:
        return None
    if _ARABIC.fullmatch(text):
        return Decimal(text.replace(",", ""))
    unit = next((unit for unit in POWERS if unit in text), None)
    whole, *decimals = POINT.split(text)
    if decimals and (not unit or POWERS[unit] < _MYRIAD):
        value, digits = read_numeral(whole), read_digits("".join(decimals))
        return Decimal(f"{value:f}.{digits}") if _is_whole(value) and digits else None
    if not unit:
        return Decimal(DIGITS[text]) if text in DIGITS else None
    head, _, tail = text.partition(unit)
    power = POWERS[unit]
    share = Decimal(1) if not head and power == 1 else read_numeral(head)
    # Accounts count in thousands and millions, as in 120千 and 250百万.
    is_counted = _ARABIC.fullmatch(head) and not tail and power > 1
    if not share or (power < _MYRIAD and share >= (1000 if is_counted else 10)):
        return None
    rest = read_numeral(tail.lstrip("零〇")) if tail else Decimal(0)
    if rest is None or rest >= 10**power or (tail and not _is_whole(share)):
        return None
    # The last unit may go unsaid: 三万五 is 35,000.
    return share.scaleb(power) + (rest.scaleb(power - 1) if len(tail) == 1 else rest)


def read_digits(text: str) -> str | None:
    """Of a number that is read out digit by digit, such as a year."""
    if not text or not all(digit in DIGITS and digit not in "两兩" for digit in text):
        return None
    return "".join(str(DIGITS[digit]) for digit in text)


def _is_whole(value: Decimal | None) -> bool:
    return value is not None and value == value.to_integral_value()
