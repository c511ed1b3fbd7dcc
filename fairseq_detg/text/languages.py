"""Language tags (BCP 47), parsed once so that every spelling of a language gives one result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import langcodes
import regex
from babel.core import get_global
from langcodes.data_dicts import MACROLANGUAGES
from langcodes.tag_parser import LanguageTagError

from fairseq_detg.errors import DetgError

# ISO 639's codes for undetermined, several, uncoded and no languages.
_NO_LANGUAGE = {None, "und", "mul", "mis", "zxx"}
# Text labelled Norwegian is Bokmål in practice, and both parsers file their models under that.
_USUAL_CODES = {"no": "nb"}
# Where ISO 15924 names a mixture or a variant that is no script of Unicode's.
_UNICODE_SCRIPTS = {
    **dict.fromkeys(("Hans", "Hant", "Hanb"), ("Hani",)),
    **dict.fromkeys(("Kore", "Jamo"), ("Hang",)),
    **dict.fromkeys(("Latf", "Latg"), ("Latn",)),
    "Jpan": ("Hani", "Hira", "Kana"),
    "Hrkt": ("Hira", "Kana"),
    "Aran": ("Arab",),
}


@dataclass(frozen=True)
class Language:
    tag: str  # as it was written
    code: str  # the shortest usual one, which Moses's rules go by: zh for ZH, zho and cmn-Hans
    stated_script: str | None = None
    region: str | None = None
    is_known: bool = True

    @staticmethod
    def parse(tag: str) -> "Language":
        """Refuses a tag that is malformed or names no language."""
        language = Language.of(tag)
        if not language.is_known:
            raise DetgError(
                f"{tag!r} is not a language tag; use an ISO 639 code such as en, deu, pt-BR or "
                "zh-Hant, or one from qaa to qtz for a language that has none"
            )
        return language

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(tag: str) -> "Language":
        """Takes any tag, as a stored system may have one. An unknown tag is its own code."""
        try:
            parsed = langcodes.Language.get(tag)
        except LanguageTagError:
            return Language(tag, tag, is_known=False)
        if parsed.extlangs and MACROLANGUAGES.get(parsed.extlangs[0]) == parsed.language:
            return replace(Language.of(parsed.to_tag().partition("-")[2]), tag=tag)  # ar-arz is arz
        # Any other three letters after the language, as in en-tok, are no extended subtag.
        if not parsed.is_valid() or parsed.extlangs or parsed.language in _NO_LANGUAGE:
            return Language(tag, tag, is_known=False)
        code = str(parsed.prefer_macrolanguage().language)
        return Language(tag, _USUAL_CODES.get(code, code), parsed.script, parsed.territory)

    @cached_property
    def script(self) -> str | None:
        """The ISO 15924 code of the stated script, or else of the usual one, if that is known."""
        if self.stated_script:
            return self.stated_script
        likely = get_global("likely_subtags")
        full = likely.get(f"{self.code}_{self.region}") or likely.get(self.code)
        return full.split("_")[1] if full else None

    @cached_property
    def letter(self) -> regex.Pattern[str] | None:
        """Matches a letter of the language's script, if that is known."""
        if not self.script:
            return None
        scripts = _UNICODE_SCRIPTS.get(self.script, (self.script,))
        try:
            return regex.compile("|".join(rf"\p{{Script={script}}}" for script in scripts))
        except regex.error:  # Unicode does not encode the script.
            return None

    def names_same(self, text: str) -> bool:
        """Whether a tag or a file's suffix means this language, and no other variety of it.

        For zh-CN, that is so of ZH, zho and zh_Hans, but not of zh-TW.
        """
        other = Language.of(text)
        if not self.closeness(other):
            return False
        if self.region and other.region and self.region != other.region:
            return False
        are_specific = all(each.stated_script or each.region for each in (self, other))
        return not are_specific or self.script == other.script

    def closeness(self, other: "Language") -> int:
        """0 for another language. Otherwise higher for the same script, and then for the region."""
        if self.code.lower() != other.code.lower():
            return 0
        same_region = self.region == other.region
        may_be_same_region = same_region or not (self.region and other.region)
        return 1 + 3 * (self.script == other.script) + may_be_same_region + same_region

    def closest(self, tags: Iterable[str]) -> str | None:
        """Which of a library's own codes to use for this language, if any."""
        ranked = [
            (tag.lower() == self.tag.lower(), closeness, tag)
            for tag in tags
            if (closeness := self.closeness(Language.of(tag)))
        ]
        return max(ranked)[-1] if ranked else None
