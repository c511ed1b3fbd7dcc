"""Spells a source line as the corpus does, so that its spelling cannot change its translation."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import regex

from fairseq_detg.text.chinese_script import script_converter
from fairseq_detg.text.folding import ANY_APOSTROPHE, DIRECTION_MARKS
from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import UNSPACED, is_mostly, narrow
from fairseq_detg.text.truecasing import Truecaser
from fairseq_detg.text.vocabulary import Vocabulary

_WITH_WIDE_MARKS = ("Hans", "Hant", "Hani", "Jpan")
_CHINESE = ("Hans", "Hant", "Hani")  # Japanese and Korean have other codes

# Half-width kana and Hangul, wide currency signs, ligatures, and the shapes of Arabic letters.
_COMPATIBILITY_FORMS = regex.compile(
    r"[\uff61-\uffdc￠￡￥￦[[\ufb00-\ufdef\ufe70-\ufefc]&&\p{L}]]+", regex.VERSION1
)

_MARK = f"[{ANY_APOSTROPHE}]"
_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"
_INNER_APOSTROPHE = regex.compile(rf"(?<=({_LETTER})){_MARK}(?={_LETTER})", regex.VERSION1)
_INNER_OR_FINAL_APOSTROPHE = regex.compile(rf"(?<=({_LETTER})){_MARK}(?!{_MARK})", regex.VERSION1)
_OPENING_QUOTE = regex.compile(rf"(?<!{_LETTER})[{ANY_APOSTROPHE}‚]\S", regex.VERSION1)

_WIDE = dict(zip(",;:!?()", "，；：！？（）", strict=True))
_NARROW = {wide: mark for mark, wide in _WIDE.items()}
_CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}ー”」』》]"
# Marks within other text, as in 1,500 or f(x), belong to that text.
_NARROW_BESIDE_CJK = regex.compile(
    rf"(?<={_CJK} ?)[,;:!?]+|(?<![,;:!?])(?:[,;:!?]++(?= ?{_CJK})|[!?]++$(?<={_CJK}.*))"
    rf"|(?<={_CJK} ?)\([^()]*+\)|\((?=[^()]*{_CJK})[^()]*+\)"
)
_WIDE_MARK = regex.compile(f"[{''.join(_NARROW)}]")
_WIDE_AWAY_FROM_CJK = regex.compile(rf"(?<!{_CJK}){_WIDE_MARK.pattern}(?!{_CJK})")


@dataclass(frozen=True)
class Respelt:
    text: str
    was_in_capitals: bool = False


class Spelling:
    """What it needs to know of the corpus, it works out when a line first calls for it."""

    def __init__(self, words: Vocabulary, source_lang: str, target_lang: str) -> None:
        self._words, self._language = words, Language.of(source_lang)
        # A target that has marks of both widths takes over the source's choice between them.
        self._keeps_widths = Language.of(target_lang).script in _WITH_WIDE_MARKS
        self._truecaser = Truecaser(words)

    def __call__(self, line: str) -> Respelt:
        """The line must be clean."""
        if not line.isascii():
            line = self._with_own_widths(self._with_own_script(plain_forms(line)))
        text, was_in_capitals = self._truecaser(line)
        return Respelt(self._with_own_apostrophes(text), was_in_capitals)

    def variants(self, term: str) -> list[str]:
        """How a glossary's term may stand in a line that has been respelt."""
        text, case = self(term).text, self._words.letter_case
        return [text, case.lower(text), case.capitalize(text)]

    def _with_own_script(self, line: str) -> str:
        return self._convert_script(line) if self._language.script in _CHINESE else line

    def _with_own_widths(self, line: str) -> str:
        if not self._is_unspaced:
            return _WIDE_AWAY_FROM_CJK.sub(lambda mark: _NARROW[mark[0]], line)
        if self._keeps_widths:
            return line
        if self._writes_wide:
            return _NARROW_BESIDE_CJK.sub(_widened, line)
        return _WIDE_MARK.sub(lambda mark: _NARROW[mark[0]], line)

    def _with_own_apostrophes(self, line: str) -> str:
        # After a word, the mark may also close a quotation.
        pattern = _INNER_APOSTROPHE if _OPENING_QUOTE.search(line) else _INNER_OR_FINAL_APOSTROPHE
        return pattern.sub(
            lambda m: self._apostrophe if self._truecaser.is_own(m[1]) else m[0], line
        )

    @cached_property
    def _convert_script(self) -> Callable[[str], str]:
        return script_converter(self._words.most_frequent())

    @cached_property
    def _is_unspaced(self) -> bool:
        return is_mostly(UNSPACED, self._words.words)

    @cached_property
    def _writes_wide(self) -> bool:
        ids, counts = self._words.ids, self._words.counts
        wide, others = (
            sum(counts[ids[m]] for m in marks if m in ids) for marks in (_NARROW, _WIDE)
        )
        return bool(wide > others)

    @cached_property
    def _apostrophe(self) -> str:
        found = Counter({"'": 0})
        for word, count in zip(self._words.words, self._words.counts.tolist(), strict=True):
            if len(word) > 1 and not word.isalnum():
                found.update({mark: count for mark in ANY_APOSTROPHE if mark in word})
        return found.most_common(1)[0][0]


def plain_forms(line: str) -> str:
    """What is the same for every corpus: no direction marks, and letters of the usual width."""
    if DIRECTION_MARKS.search(line):
        line = unicodedata.normalize("NFC", " ".join(DIRECTION_MARKS.sub("", line).split()))
    return narrow(_COMPATIBILITY_FORMS.sub(lambda m: unicodedata.normalize("NFKC", m[0]), line))


def _widened(match: regex.Match[str]) -> str:
    text: str = match[0]
    return f"（{text[1:-1]}）" if text[0] == "(" else "".join(map(_WIDE.__getitem__, text))
