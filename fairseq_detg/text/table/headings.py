"""What one cell of a table's header says about its column: a language, a side, or nothing."""

from dataclasses import dataclass, replace
from functools import cache

import regex
from babel import Locale, localedata

from fairseq_detg.text.languages import Language

SOURCE, TARGET = 0, 1

_SIDES = {
    **dict.fromkeys(("source", "src", "term", "original", "原文", "术语", "術語"), SOURCE),
    **dict.fromkeys(("target", "tgt", "trg", "translation", "译文", "譯文"), TARGET),
}
_FILLERS = {"text", "string", "sentence", "segment", "phrase", "word", "bahasa"}
_WORDS_FOR_LANGUAGE = {"lang", "language", "locale"}
# Usual names that CLDR, which has one for each language, lacks.
_OTHER_NAMES = {
    "汉语": "zh",
    "漢語": "zh",
    "mandarin": "zh",
    "mandarin chinese": "zh",
    "farsi": "fa",
}
_OTHER_QUALIFIERS = {"uk": "GB", "usa": "US", "prc": "CN"}
_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CAMEL_HUMP = regex.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z])")
_BRACKETS = regex.compile(r"[(\[（].*[)\]）]")
# As in SOURCESTRING and targetlang, which have no hump.
_COMPOUND = regex.compile(
    rf"(?i)\b(source|target|src|tgt|trg)(?=(?:{'|'.join(_FILLERS | _WORDS_FOR_LANGUAGE)}|term)\b)"
)
_MAX_CHARACTERS = 60


@dataclass(frozen=True)
class Heading:
    side: int | None = None
    language: Language | None = None
    is_name: bool = False  # as "German" is and "de" is not
    has_remark: bool = False  # such as "Chinese (Pinyin)", which yields to plain "Chinese"
    holds_tags: bool = False  # such as "sourceLang", whose cells give that side's language


def read_heading(cell: str, languages: tuple[Language, Language]) -> Heading:
    """Names may be in English or in either of the table's languages."""
    if len(cell) > _MAX_CHARACTERS or cell.endswith((".", "!", "?", "。", "！", "？")):
        return Heading()
    for language in languages:
        if cell.casefold() == language.tag.casefold():
            return Heading(_SIDES.get(cell.casefold()), language)
    if heading := _from_words(_words(cell), languages):
        return heading
    plain = _from_words(_words(_BRACKETS.sub("", cell)), languages)
    return replace(plain, has_remark=True) if plain and plain.language else Heading()


def common_language(tag: str) -> Language | None:
    """Nearly any three letters are the code of some language, so rare ones do not count."""
    language = Language.of(tag)
    return language if language.is_known and language.code in _locale("en").languages else None


def _words(text: str) -> list[str]:
    spaced = _COMPOUND.sub(r"\1 ", _CAMEL_HUMP.sub(" ", text))
    return [word.casefold() for word in _WORD.findall(spaced)]


def _from_words(words: list[str], languages: tuple[Language, Language]) -> Heading | None:
    sides = {_SIDES[word] for word in words if word in _SIDES}
    # A "target term" is no term of the source's.
    side = max(sides, default=None)
    rest = [word for word in words if word not in _SIDES and word not in _FILLERS]
    if not rest:
        return Heading(side)
    if side is not None and _WORDS_FOR_LANGUAGE.issuperset(rest):
        return Heading(side, holds_tags=True)
    tag = "-".join(rest)
    is_ours = any(language.closeness(Language.of(tag)) for language in languages)
    if not is_ours and (named := _named(rest, languages)):
        return Heading(side, named, is_name=True)
    tagged = Language.of(tag) if is_ours else common_language(tag)
    return Heading(side, tagged) if tagged else None


def _named(words: list[str], languages: tuple[Language, Language]) -> Language | None:
    """A language's name, with a script or a region before or after it."""
    names, qualifiers = _names(languages)
    if tag := names.get(" ".join(words)):
        return Language.of(tag)
    for cut in range(1, len(words)):
        parts = " ".join(words[:cut]), " ".join(words[cut:])
        for name, qualifier in (parts, parts[::-1]):
            if name in names and qualifier in qualifiers:
                return Language.of(f"{Language.of(names[name]).code}-{qualifiers[qualifier]}")
    return None


@cache
def _names(languages: tuple[Language, Language]) -> tuple[dict[str, str], dict[str, str]]:
    """The tags of languages by name, and the subtags of scripts and regions by name or code."""
    readers = ["en"]
    for language in languages:
        readers += [language.code, f"{language.code}_{language.script}"] * language.is_known
    names, qualifiers = dict(_OTHER_NAMES), dict(_OTHER_QUALIFIERS)
    for locale in map(_locale, filter(localedata.exists, readers)):
        for tag, name in locale.languages.items():
            # Chinese calls a language 英语 or 英文 alike.
            for form in (name, name.replace("语", "文"), name.replace("文", "語")):
                if Language.of(tag).is_known:
                    names.setdefault(" ".join(_words(form)), tag)
        for subtag, name in (*locale.scripts.items(), *locale.territories.items()):
            qualifiers.setdefault(" ".join(_words(name)), subtag)
            qualifiers.setdefault(subtag.casefold(), subtag)
    return names, qualifiers


@cache
def _locale(identifier: str) -> Locale:
    return Locale.parse(identifier)
