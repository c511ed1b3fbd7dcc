"""Spells and reads numbers in the words of any language that CLDR has rules for."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import regex

from fairseq_detg.text.languages import Language

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_BETWEEN_WORDS = regex.compile(r"[\s,-]")
# Reading needs only the plain forms, and some languages have dozens of others.
_MAX_READ_RULESETS = 6


class NumberWords:
    def __init__(self, language: Language) -> None:
        self._language = language

    def spell(self, value: int, kind: str = "cardinal", limit: int | None = None) -> list[str]:
        """In every gender and case, the plainest first. `kind` may be "ordinal"."""
        if not self._engine:
            return []
        from unicode_rbnf.engine import RbnfError

        names = [name for name in self._engine.rulesets if name.startswith(f"spellout-{kind}")]
        names = ["spellout-numbering"] * (kind == "cardinal") + sorted(names, key=len)
        try:
            found = self._engine.format_number(value, ruleset_names=names[:limit])
        except (RbnfError, ValueError):
            return []
        return list(dict.fromkeys(text.lower() for text in found.text_by_ruleset.values()))

    @cached_property
    def _engine(self) -> "RbnfEngine | None":
        from unicode_rbnf import RbnfEngine

        code = {"nb": "no", "tl": "fil"}.get(self._language.code, self._language.code)
        supported = RbnfEngine.get_supported_languages()
        names = [name for name in (f"{code}_{self._language.script}", code) if name in supported]
        return RbnfEngine.for_language(names[0]) if names else None


class NumberWordReader:
    """Reads "four hundred and seventy-three" and "dreiundzwanzigtausend" by their parts."""

    def __init__(self, words: NumberWords, magnitudes: Mapping[str, int]) -> None:
        def spelt(value: int) -> list[str]:
            return [_squashed(text) for text in words.spell(value, limit=_MAX_READ_RULESETS)]

        def stems(value: int) -> list[str]:
            """What it has before a last five, such as "five hundred and"."""
            longer = spelt(value + 5)
            return [text[: -len(five)] for text in longer for five in fives if text.endswith(five)]

        fives = spelt(5)
        self._parts = {text: value for value in range(1, 100) for text in spelt(value)}
        for value in range(100, 1000, 100):
            self._parts.update(dict.fromkeys([*spelt(value), *stems(value)], value))
        self._magnitudes = {_squashed(word): 10**power for word, power in magnitudes.items()}
        thousands = (
            text.removeprefix(five)
            for text in stems(5000)
            for five in fives
            if text.startswith(five)
        )
        self._magnitudes.update(dict.fromkeys(thousands, 1000))
        known = list(filter(None, [*self._parts, *self._magnitudes]))
        self._part = regex.compile(r"\L<known>", known=known) if fives else None

    @property
    def knows_words(self) -> bool:
        return self._part is not None

    def may_start_number(self, word: str) -> bool:
        """Nothing is ruled out in a language whose number words are unknown."""
        return not self._part or bool(self._part.match(_squashed(word)))

    def read(self, text: str) -> int | None:
        text = _squashed(text)
        parts = self._part.findall(text) if self._part else []
        if "".join(parts) != text:
            return None
        total, group, ceiling = 0, 0, None
        for part in parts:
            if magnitude := self._magnitudes.get(part):
                if not group or (ceiling and group * magnitude >= ceiling):
                    return None
                total, group, ceiling = total + group * magnitude, 0, magnitude
            elif group % 100 or (group and self._parts[part] >= 100):
                return None
            else:
                group += self._parts[part]
        return total + group or None


def _squashed(text: str) -> str:
    return _BETWEEN_WORDS.sub("", text.casefold())
