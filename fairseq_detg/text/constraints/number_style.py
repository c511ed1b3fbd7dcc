"""How a language writes numbers in digits, according to CLDR."""

from decimal import Decimal
from functools import cached_property

import regex
from babel import Locale, UnknownLocaleError

from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import UNSPACED

MAX_DIGITS = 18  # a longer number is a code

# Thousands are written out in full, as in 50,000 and 5000.
_MIN_UNSPACED_POWER, _MIN_SPACED_POWER = 4, 6
_MAX_SHARE_DIGITS = 4  # 1.35 billion, but 1,350,020,000
_UNSPACED_MAGNITUDE = regex.compile(rf"0[{UNSPACED}\p{{Hangul}}]")


class NumberStyle:
    """For a language that CLDR does not describe, nothing is assumed. Data is loaded late."""

    def __init__(self, language: Language) -> None:
        self._language = language

    @property
    def is_known(self) -> bool:
        return self._locale is not None

    @cached_property
    def separators(self) -> tuple[str, str]:
        """The one before decimals, and the one between groups of digits."""
        symbols = self._locale.number_symbols["latn"] if self._locale else {}
        return symbols.get("decimal", "."), symbols.get("group", "")

    @cached_property
    def magnitudes(self) -> dict[str, int]:
        """Words such as "million", in lower case, and their powers of ten."""
        found = {
            pattern.replace("0", "").strip().lower(): power
            for length in ("short", "long")
            for power, patterns in self._patterns(length).items()
            for pattern in patterns.values()
        }
        # "Mio." is a million, but "M" or "mn" may be a unit.
        return {word: power for word, power in found.items() if len(word) > 2}

    @cached_property
    def percent_word(self) -> str:
        units = self._locale._data["unit_patterns"] if self._locale else {}
        pattern: str = units.get("concentr-percent", {}).get("long", {}).get("other", "")
        return pattern.removeprefix("{0} ") if pattern.startswith("{0} ") else ""

    @property
    def puts_percent_first(self) -> bool:
        return bool(self._locale and self._locale.percent_formats[None].pattern.startswith("%"))

    def read(self, written: str) -> Decimal | None:
        """None unless it is a well-formed quantity, which a date or a version is not."""
        if sum(map(str.isdigit, written)) > MAX_DIGITS:
            return None
        if written.isdecimal():
            return Decimal(written)
        if not self.is_known or not (match := self._quantity.fullmatch(written)):
            return None
        whole = "".join(filter(str.isdecimal, match["whole"]))
        return Decimal(f"{whole}.{match['decimals'] or ''}")

    def write(self, value: Decimal, grouped: bool = True) -> str:
        """With every digit that the value has, so 2.50 keeps its zero."""
        whole, _, decimals = f"{value:f}".partition(".")
        if grouped and self._locale:
            whole = self._locale.decimal_formats[None].apply(int(whole), self._locale)
        return whole + (self.separators[0] + decimals if decimals else "")

    def write_large(self, value: Decimal) -> str:
        """With a word for its magnitude, where that is usual and exact."""
        for power, patterns in sorted(self._magnitude_patterns.items(), reverse=True):
            is_unspaced = _UNSPACED_MAGNITUDE.match(patterns["other"])
            share = value.scaleb(-power).normalize()
            if share >= 1 and power >= (_MIN_UNSPACED_POWER if is_unspaced else _MIN_SPACED_POWER):
                if len(f"{share:f}".replace(".", "")) <= _MAX_SHARE_DIGITS:
                    return self.write_with_magnitude(share, power) or ""
                break
        return self.write(value.normalize())

    def write_with_magnitude(self, share: Decimal, power: int) -> str | None:
        """None if the language has no word for that power of ten."""
        if not self._locale or not (patterns := self._magnitude_patterns.get(power)):
            return None
        pattern = patterns.get(self._locale.plural_form(share), patterns["other"])
        return pattern.replace("0", self.write(share, grouped=False))

    @cached_property
    def _locale(self) -> Locale | None:
        language = self._language
        for script, region in (
            (language.script, language.region),
            (None, language.region),
            (language.script, None),
            (None, None),
        ):
            try:
                locale = Locale(language.code, region, script)
            except (UnknownLocaleError, ValueError):
                continue
            # A locale that nobody has filled in has the root's "0M", and the root's separators.
            million = locale.compact_decimal_formats["long"]["other"]["1000000"]
            return None if million.pattern == "0M" else locale
        return None

    @cached_property
    def _magnitude_patterns(self) -> dict[int, dict[str, str]]:
        return self._patterns("long")

    def _patterns(self, length: str) -> dict[int, dict[str, str]]:
        """By power of ten and plural form, such as "0 Millionen"."""
        found: dict[int, dict[str, str]] = {}
        forms = self._locale.compact_decimal_formats[length] if self._locale else {}
        for form, patterns in forms.items():
            for size, pattern in patterns.items():
                text = pattern.pattern.replace("'", "")
                if regex.fullmatch(r"0\s?\p{L}[^0;]*", text):
                    found.setdefault(len(size) - 1, {})[form] = " ".join(text.split())
        return {power: patterns for power, patterns in found.items() if "other" in patterns}

    @cached_property
    def _quantity(self) -> regex.Pattern[str]:
        decimal, group = self.separators
        # Where a comma stands before decimals, both points and spaces are seen between groups.
        groups = " ." if decimal == "," else group + "'’" * (group in "'’")
        between = f"[{regex.escape(groups, special_only=False)}٬]"
        grouped = rf"(?!0)\d{{1,3}}(?P<group>{between})(?:\d{{2,3}}(?P=group))*\d{{3}}"
        address = r"(?:[01]?\d?\d|2[0-5]\d)(?:\.(?:1\d\d|2[0-5]\d)){3}$"
        return regex.compile(
            rf"(?!{address})(?P<whole>{grouped}|\d+)(?:[{decimal}٫](?P<decimals>\d+))?"
        )
