"""What a language code says about text: its script, and how a table's header may name it."""

import regex
from babel import Locale, UnknownLocaleError
from babel.core import get_global

_UNICODE_SCRIPTS = {"Hans": "Han", "Hant": "Han", "Jpan": "Han", "Kore": "Hangul"}


def own_script(language: str) -> regex.Pattern[str] | None:
    """Matches a letter of the language's script. None for Latin, which turns up in any text."""
    likely = get_global("likely_subtags").get(base_code(language), "")
    script = likely.split("_")[1] if "_" in likely else "Latn"
    return (
        None
        if script == "Latn"
        else regex.compile(rf"\p{{{_UNICODE_SCRIPTS.get(script, script)}}}")
    )


def names(language: str, readers: tuple[str, str]) -> set[str]:
    """Its code, and its name in English and in the readers' languages. All in lower case."""
    found = {language.lower(), base_code(language)}
    for reader in ("en", *readers):
        try:
            name = (
                Locale.parse(base_code(reader)).languages.get(base_code(language), language).lower()
            )
        except (UnknownLocaleError, ValueError):
            continue
        found |= {name, name.replace("语", "文")}
    return found


def base_code(language: str) -> str:
    """Without its script or region: zh for zh-Hans."""
    return language.lower().replace("_", "-").split("-")[0]
