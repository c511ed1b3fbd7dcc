"""Quotes overrides for Hydra, whose grammar has no room for most of Unicode or for many paths."""

import re
from collections.abc import Sequence

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString, ValueType
from hydra.errors import HydraException

from fairseq_detg.errors import DetgError
from fairseq_detg.pipeline.settings.schema import TEXTS

# An escaped character, a quoted item, or any one character.
_TOKEN = re.compile(r"""\\.|(?<![^,\[ ])(?:'(?:\\.|[^'])*'|"(?:\\.|[^"])*")|.""", re.DOTALL)


def parse(override: str) -> Override:
    return OverridesParser.create().parse_overrides([override])[0]


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def for_hydra(overrides: Sequence[str], sweeping: bool) -> list[str]:
    """A comma in a path separates two paths in a sweep, and is part of the path otherwise."""
    kept: list[str] = []
    for override in overrides:
        key, has_value, value = override.partition("=")
        if not has_value and not key.startswith("~"):
            raise DetgError(f"{override}: expected a setting, as in KEY=VALUE")
        is_text = key.lstrip("+~") in TEXTS
        if is_text and not has_value:
            # Hydra cannot delete a field of a nested class, such as `lm.arpa`.
            key, has_value, value = key[1:], "=", "null"
        if is_text or not value.startswith("{"):
            # Hydra's sweeper would put the last value in the first one's place, where a `++` that
            # came between them would win.
            kept = [each for each in kept if each.partition("=")[0] != key]
        kept.append(f"{key}={_value(value, is_text, sweeping)}" if has_value else key)
    return kept


def _value(value: str, is_text: bool, sweeping: bool) -> str:
    try:
        parsed = parse(f"key={value}")
    except HydraException:
        pass
    else:
        if not is_text or isinstance(parsed.value(), str | None):
            return value
        is_function = parsed.value_type not in (ValueType.ELEMENT, ValueType.SIMPLE_CHOICE_SWEEP)
        if sweeping and is_function:
            return value
    if sweeping and len(choices := _items(value)) > 1:
        return ",".join(_value(each, is_text, False) or "''" for each in choices)
    if not is_text and value.startswith("[") and value.endswith("]"):
        return f"[{','.join(_value(each, False, False) for each in _items(value[1:-1]))}]"
    return quoted(value)


def _items(text: str) -> list[str]:
    """Splits at the commas that are outside brackets and quotes."""
    items, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]
