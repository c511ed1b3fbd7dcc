"""What Unicode says of punctuation marks, in any script."""

import html
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.scripts import clean, narrow
from fairseq_detg.text.tokens import APOSTROPHES, split_tokens
from fairseq_detg.text.vocabulary import Vocabulary

QUOTES = ('"', "'")
CLOSING_KINDS = (".", ",", ";", ":", "?", "!", ")", "]", "...")

_STRAIGHT = str.maketrans(dict.fromkeys("“”„‟«»", '"') | dict.fromkeys(f"{APOSTROPHES}‚‹›", "'"))
_DIRECTION_MARKS = regex.compile(r"\p{Bidi_Control}")
_ESCAPE = regex.compile(r"&(?:amp|lt|gt|apos|quot|#[0-9]{2,3});")
# The first of these that a mark's Unicode name contains gives its kind.
_KINDS = {
    "INVERTED": "",
    "SINGLE": "'",
    "APOSTROPHE": "'",
    **dict.fromkeys(("QUOTATION MARK", "CORNER BRACKET", "DOUBLE ANGLE BRACKET"), '"'),
    **dict.fromkeys(("FULL STOP", "DANDA"), "."),
    "COMMA": ",",
    "SEMICOLON": ";",
    "COLON": ":",
    "QUESTION MARK": "?",
    "EXCLAMATION MARK": "!",
    "ELLIPSIS": "...",
    "LEFT PARENTHESIS": "(",
    "RIGHT PARENTHESIS": ")",
}
_KINDS_BY_CATEGORY = {"Pd": "-", "Ps": "[", "Pe": "]"}
_MIN_SHARE_OF_KIND = 0.02  # a rarer mark has strayed into the corpus from another language


def straighten(text: str) -> str:
    """With ASCII's quotation marks and apostrophe. The length stays the same."""
    return text if text.isascii() and "`" not in text else text.translate(_STRAIGHT)


def visible(text: str) -> str:
    """Composed, with plain spaces and without invisible marks."""
    if text.isascii():
        return clean(text)
    return unicodedata.normalize("NFC", clean(_DIRECTION_MARKS.sub("", text)))


def unescape(token: str) -> str:
    """What a token of Moses's tokeniser stands for."""
    return "-" if token == "@-@" else _ESCAPE.sub(lambda found: html.unescape(found[0]), token)


@lru_cache(CACHED_WORDS)
def mark_kind(token: str) -> str:
    """The ASCII mark that does this token's job, such as "?" for "؟", or else nothing."""
    token = unescape(token)
    if len(set(token)) != 1 or not (category := unicodedata.category(token[0])).startswith("P"):
        return ""
    name = unicodedata.name(token[0], "")
    if "COMMERCIAL" in name or "CURLY" in name:
        return ""
    known = (kind for part, kind in _KINDS.items() if part in name)
    kind = next(known, _KINDS_BY_CATEGORY.get(category, ""))
    if len(token) == 1:
        return kind
    return {".": "...", "...": "...", "-": "-"}.get(kind, "")


def opening_quotes(tokens: Sequence[str], gaps: Sequence[str] | None = None) -> dict[int, bool]:
    """For each quotation mark, whether it opens. `gaps` has what stands before each token."""
    opens: dict[int, bool] = {}
    kinds = ["" if token.isalnum() else mark_kind(token) for token in tokens]
    for quote in filter(kinds.__contains__, QUOTES):
        places = [k for k, kind in enumerate(kinds) if kind == quote]
        depth = 0
        for number, k in enumerate(places):
            shown = _opens_as_written(tokens, gaps, k) if gaps else None
            if shown is None and not depth and (len(places) - number) % 2:
                shown = _opens_unpaired(kinds, k)
            opens[k] = not depth if shown is None else shown
            depth = depth + 1 if opens[k] else max(depth - 1, 0)
    return dict(sorted(opens.items()))


def _opens_as_written(tokens: Sequence[str], gaps: Sequence[str], k: int) -> bool | None:
    """Spaces come before the mark's shape, since German closes with “ and may open with »."""
    if k in (0, len(tokens) - 1):
        return k == 0
    if bool(gaps[k]) != bool(gaps[k + 1]):
        return bool(gaps[k]) and mark_kind(tokens[k + 1]) not in (".", ",")
    if mark_kind(tokens[k + 1]) in (".", ","):
        return False
    category = unicodedata.category(tokens[k][0])
    return None if category == "Po" else category in ("Ps", "Pi")


def _opens_unpaired(kinds: Sequence[str], k: int) -> bool:
    """A quotation may start on an earlier line or end on a later one, and ' may be no quote."""
    if k == len(kinds) - 1 or kinds[k + 1] in CLOSING_KINDS:
        return False
    return k == 0 or kinds[k - 1] in (":", "(") or (kinds[k] == '"' and kinds[k - 1] != ",")


class TargetMarks:
    """Turns a source's punctuation into that of a target vocabulary."""

    def __init__(self, target: Vocabulary) -> None:
        self._counts: dict[str, int] = {}
        self._usual: dict[str, str] = {}
        for number, word in target.non_words:
            if not word[:1].isalnum() and (kind := mark_kind(word)):
                self._counts[word] = int(target.counts[number])
                self._usual.setdefault(kind, word)

    def __call__(self, word: str) -> str:
        if any(map(str.isalnum, word)):
            return straighten(narrow(word))
        return "".join(map(self._mark, split_tokens(word))) or word

    def _mark(self, mark: str) -> str:
        """A mark that the target uses stays. Another becomes the most frequent of its kind."""
        kind, straight = mark_kind(mark), straighten(mark)
        if kind not in self._usual:
            return kind if kind and _is_wide(mark) and not self._is_wide else straight
        usual = self._usual[kind]
        is_used = self._counts.get(straight, 0) >= _MIN_SHARE_OF_KIND * self._counts[usual]
        return straight if is_used or (kind == "-" and mark.isascii()) else usual

    @property
    def _is_wide(self) -> bool:
        return _is_wide(self._usual.get(".", "."))


def _is_wide(mark: str) -> bool:
    return unicodedata.east_asian_width(mark[0]) in "WFH" or mark == "……"
