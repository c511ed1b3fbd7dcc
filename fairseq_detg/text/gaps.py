"""What the gap between two target words may depend on, in training as in translating."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.links import Link
from fairseq_detg.text.marks import (
    CLOSING_KINDS,
    QUOTES,
    mark_kind,
    opening_quotes,
    straighten,
    unescape,
)
from fairseq_detg.text.scripts import UNSPACED, WIDE_PUNCTUATION
from fairseq_detg.text.tree import Tree

_CHARACTER_SHAPES = regex.compile(
    rf"(?P<digit>\d)|(?P<wide>[{WIDE_PUNCTUATION}])|(?P<unspaced>[{UNSPACED}])"
    r"|(?P<cased>\p{Cased})|(?P<caseless>[\p{L}\p{N}])"
)
_LAST_BASE = regex.compile(r"(?r)[^\p{M}\p{Cf}]")
_WORD_SHAPES = ("cased", "caseless")
_QUOTE_SHAPES = {True: "opening", False: "closing"}
_ATTACH_LEFT = {"clitic", "closing", "wide", "Pe", "Mn", "Mc", "percent", *CLOSING_KINDS}
_ATTACH_RIGHT = {"clitic", "opening", "wide", "Ps", "Sc", "inverted", "(", "["}


class Context(NamedTuple):
    left: str
    right: str
    left_shape: str
    right_shape: str
    before: str  # the shape of what precedes a mark on the left, as in 10:30
    after: str  # likewise on the right
    source: str  # how the linked source words stand to each other
    is_copy: bool  # whether both words are spelt as in the source

    def features(self) -> list[str]:
        left, right, left_shape, right_shape, before, after, source, is_copy = self
        shapes = f"{left_shape} {right_shape}"
        return [
            f"usual {self.is_usually_spaced()}",
            f"shapes {shapes}",
            f"left-shape {left_shape}",
            f"right-shape {right_shape}",
            f"left {left} {left_shape}",
            f"right {right} {right_shape}",
            f"left+shapes {left} {shapes}",
            f"right+shapes {right} {shapes}",
            f"both {left} {right} {shapes}",
            f"before {before} {left} {shapes}",
            f"after {after} {right} {shapes}",
            f"source {source}",
            f"source+copy {source} {is_copy}",
            f"source+shapes {source} {is_copy} {shapes}",
        ]

    def is_usually_spaced(self) -> bool:
        """As in most languages. It decides where the corpus is silent."""
        if self.left_shape == self.right_shape == "unspaced":
            return False
        return self.left_shape not in _ATTACH_RIGHT and self.right_shape not in _ATTACH_LEFT


# Nearly all gaps are like one of these, and none of them is in doubt.
_BETWEEN_WORDS = {each: Context("", "", each, each, "", "", "", False) for each in _WORD_SHAPES}


@dataclass(frozen=True)
class WrittenSource:
    """The source's words with the spaces between them."""

    words: Sequence[str]
    gaps: Sequence[str]  # before each word; none at all if the text is not known

    @classmethod
    def of(cls, tree: Tree) -> "WrittenSource":
        text, places = tree.layout()
        if text != tree.text:
            return cls(tree.words, [])
        if " " not in text and not tree.contractions:
            return cls(tree.words, [""] * len(places))
        ends = [0, *(end for _, end in places)]
        return cls(
            tree.words, [text[end:start] for end, (start, _) in zip(ends, places, strict=False)]
        )


NO_SOURCE = WrittenSource([], [])


def quote_roles(words: Sequence[str], source: WrittenSource) -> dict[int, bool]:
    """Whether each quotation mark opens. If the source has as many, they do as those do."""
    if not (roles := opening_quotes(words)):
        return roles
    given = opening_quotes(source.words, source.gaps)
    for quote in QUOTES:
        own = [k for k in roles if mark_kind(words[k]) == quote]
        theirs = [opens for k, opens in given.items() if mark_kind(source.words[k]) == quote]
        if len(own) == len(theirs):
            roles.update(zip(own, theirs, strict=True))
    return roles


def contexts(
    words: Sequence[str], roles: dict[int, bool], source: WrittenSource, links: Iterable[Link]
) -> Iterator[Context]:
    """One for each gap between two of the words."""
    shapes = list(map(_shapes, words))
    for k, opens in roles.items():
        shapes[k] = _QUOTE_SHAPES[opens], _QUOTE_SHAPES[opens]
    linked: list[list[int]] = [[] for _ in words]
    for position, word in links if source.gaps else ():
        linked[word].append(position)
    for k, (left, right) in enumerate(pairwise(words), 1):
        left_shape, right_shape = shapes[k - 1][1], shapes[k][0]
        if left_shape == right_shape in _WORD_SHAPES and (
            left_shape == "caseless" or (left[-1:] + right[:1]).isalpha()
        ):
            yield _BETWEEN_WORDS[left_shape]
            continue
        yield Context(
            left,
            right,
            left_shape,
            right_shape,
            shapes[k - 2][1] if k > 1 and not left.isalnum() else "",
            shapes[k + 1][0] if k + 1 < len(words) and not right.isalnum() else "",
            *_in_source(left, right, linked[k - 1], linked[k], source),
        )


def _in_source(
    left: str, right: str, lefts: list[int], rights: list[int], source: WrittenSource
) -> tuple[str, bool]:
    """How the source words stand that two words are linked to, and whether they are the same."""
    words, gaps = source.words, source.gaps
    left, right = _folded(left), _folded(right)
    # One wrong link must not hide that the source has these very words side by side.
    for k in [*rights, *(k + 1 for k in lefts)]:
        if (
            0 < k < len(words)
            and _folded(words[k - 1]).endswith(left)
            and _folded(words[k]).startswith(right)
        ):
            return "spaced" if gaps[k] else "touching", True
    for k in [*lefts, *rights]:
        if left + right in (word := _folded(words[k])):
            return "touching", True
        if f"{left} {right}" in word:
            return "spaced", True
    if not lefts or not rights:
        return "unlinked", False
    last, first = max(lefts), min(rights)
    if last + 1 == first:
        return "spaced" if gaps[first] else "touching", False
    if not set(lefts).isdisjoint(rights):
        return "shared", False
    is_spaced_after = last + 1 == len(words) or gaps[last + 1]
    return f"apart{bool(is_spaced_after):d}{bool(not first or gaps[first]):d}", False


@lru_cache(CACHED_WORDS)
def _folded(word: str) -> str:
    return straighten(unicodedata.normalize("NFKC", word)).casefold()


@lru_cache(CACHED_WORDS)
def _shapes(word: str) -> tuple[str, str]:
    """Of its start and of its end."""
    if word.isascii() and word.isalpha():
        return "cased", "cased"
    plain = straighten(unescape(word)) or " "
    first, last = _shape(plain[0]), _shape((_LAST_BASE.search(plain) or plain[-1])[0])
    if kind := mark_kind(plain):
        return ("wide", "wide") if first == "wide" else (kind, kind)
    if not any(map(str.isalnum, plain)):
        return first, last
    # A word such as "mr." or "-5" is spaced like any other.
    first, last = (
        each if each in (*_WORD_SHAPES, "digit", "unspaced") else "cased" for each in (first, last)
    )
    return "clitic" if plain[0] == "'" or plain == "n't" else first, "clitic" if plain[
        -1
    ] == "'" else last


def _shape(character: str) -> str:
    if found := _CHARACTER_SHAPES.match(character):
        return str(found.lastgroup)
    name = unicodedata.name(character, "")
    special = (part.lower() for part in ("INVERTED", "PERCENT") if part in name)
    return next(special, unicodedata.category(character))
