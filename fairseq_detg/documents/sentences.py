"""Cuts a paragraph into lines that the translator takes, with its markup as numbered tags."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, count, pairwise, zip_longest

import regex
from icu4py.breakers import SentenceBreaker

from fairseq_detg.documents.groups import ungrouped, with_wordless_pairs_bound
from fairseq_detg.documents.inline import Inline, Paragraph, text, well_formed
from fairseq_detg.text.constraints.literals import find_literals
from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import UNSPACED

# Markup counts as one character. A sentence with more is cut, far below a segment's limit.
_MAX_CHARACTERS = 600
_INVISIBLE = "\u2060"  # ICU's rules pass over it
_OBJECT = "\ufffc"
_LAST_PAUSES = [regex.compile(rf"(?r){each}") for each in (r"[;；]\s*", r"[，、]|[,:]\s+", r"\s+")]
_REST_OF_WORD = regex.compile(rf"[\w--[{UNSPACED}]]*", regex.VERSION1)
_SPACE = re.compile(r"\s")
# ICU lists the abbreviations of only a few languages, and none of these.
_INITIAL = regex.compile(r"(?r)(?<!\w)\p{Lu}\.\s*")


class Marker:
    """Writes one paragraph's markup as tags and placeholders, and reads them back."""

    def __init__(self, paragraph: Paragraph) -> None:
        self.inlines = with_wordless_pairs_bound(_with_anchors_moved(well_formed(paragraph)))
        taken = set(re.findall(r"x[0-9]+x", "".join(_shown(each) for each in self.inlines)))
        self._name = next(name for number in count() if (name := f"x{number}x") not in taken)
        self._marks = re.compile(rf"(</?{self._name}[0-9]+/?>|\{{{self._name}[0-9]+\}})")
        self._numbers, opened = list(range(len(self.inlines))), []
        for index, each in enumerate(self.inlines):
            if each.kind == "open":
                opened.append(index)
            elif each.kind == "close":
                self._numbers[index] = opened.pop()
        self._by_mark = {
            self._mark(k): each for k, each in enumerate(self.inlines) if each.kind != "text"
        }

    def whole(self) -> str | None:
        """One line in which literals are tags too, as a stored correction has none of them."""
        line = "".join(self._mark(index, is_word=False) for index in range(len(self.inlines)))
        return line if len(self._marks.sub(".", line)) <= _MAX_CHARACTERS else None

    def sentences(self, language: Language) -> list[str]:
        """Joined, they are the whole paragraph. Each has the spaces that follow it."""
        shown = list(map(_shown, self.inlines))
        starts = [0, *accumulate(map(len, shown))]
        lines = []
        for start, end in pairwise(self._cuts("".join(shown), starts, language)):
            parts = []
            for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                mark, first = self._mark(index), starts[index]
                is_text = self.inlines[index].kind == "text"
                parts.append(mark[max(0, start - first) : end - first] if is_text else mark)
            lines.append("".join(parts))
        return lines

    def read(self, translation: str) -> list[Inline]:
        """Of the whole paragraph. Marks that are lost or tangled get their old order again.

        That happens where one half of a pair stands inside a literal, such as `{a <b>c}`.
        """
        parts = self._marks.split(translation)
        marks = list(map(self._usual, parts[1::2]))
        if sorted(marks) != sorted(self._by_mark) or not self._are_nested(marks):
            marks = list(self._by_mark)
        found: list[Inline] = []
        for part, mark in zip_longest(parts[::2], marks):
            found += [text(part)] if part else []
            found += [self._by_mark[mark]] if mark else []
        return list(ungrouped(found))

    def is_break(self, mark: str) -> bool:
        return mark in self._by_mark and self._by_mark[mark].kind == "break"

    def _usual(self, mark: str) -> str:
        """`whole` writes a literal as a tag."""
        return mark if mark in self._by_mark else f"{{{mark[1:-2]}}}"

    def _are_nested(self, marks: list[str]) -> bool:
        opened: list[str] = []
        for mark in marks:
            if (kind := self._by_mark[mark].kind) == "open":
                opened.append(mark)
            elif kind == "close" and (not opened or opened.pop() != mark.replace("/", "")):
                return False
        return True

    def _mark(self, index: int, is_word: bool = True) -> str:
        inline, name = self.inlines[index], f"{self._name}{self._numbers[index]}"
        if inline.kind == "text":
            return str(inline.value)
        if inline.kind == "literal" and is_word:
            return f"{{{name}}}"
        return {"open": f"<{name}>", "close": f"</{name}>"}.get(inline.kind, f"<{name}/>")

    def _cuts(self, shown: str, starts: list[int], language: Language) -> Iterator[int]:
        kinds = {start: each.kind for start, each in zip(starts, self.inlines, strict=False)}
        inside = {at for each in find_literals(shown) for at in range(each.start + 1, each.end)}
        locale = f"{language.code if language.is_known else 'und'}@ss=standard"
        ends = accumulate(map(len, SentenceBreaker(shown, locale)))
        cuts = {end for end in ends if end not in inside and not _INITIAL.match(shown, 0, end)}
        cuts |= {start + 1 for start, kind in kinds.items() if kind == "break"}
        done = 0
        yield done
        for cut in sorted({*cuts, len(shown)}):
            while cut < len(shown) and kinds.get(cut - 1) == "open":  # it belongs to what follows
                cut -= 1
            while cut - done > _MAX_CHARACTERS:
                yield (done := _pause(shown, done, inside))
            if cut > done:
                yield (done := cut)


def _pause(shown: str, start: int, inside: set[int]) -> int:
    """Where to cut an overlong sentence."""
    end = start + _MAX_CHARACTERS
    for pattern in _LAST_PAUSES:
        for found in pattern.finditer(shown, start + _MAX_CHARACTERS // 4, end):
            if found.end() not in inside:
                return found.end()
    return next(at for at in count(end) if at not in inside)


def _shown(inline: Inline) -> str:
    """As the sentence breaker sees it."""
    if inline.kind == "text":
        return _SPACE.sub(" ", inline.value)
    return {"literal": _OBJECT, "break": " "}.get(inline.kind, _INVISIBLE)


def _with_anchors_moved(inlines: list[Inline]) -> list[Inline]:
    """To the end of the word that they stand in."""
    found: list[Inline] = []
    waiting: list[Inline] = []
    for each in inlines:
        if (
            each.kind == "anchor"
            and found
            and found[-1].kind == "text"
            and found[-1].value[-1:].isalnum()
        ):
            waiting.append(each)
            continue
        if waiting and each.kind == "text":
            rest = _REST_OF_WORD.match(each.value)
            size = rest.end() if rest else 0
            found[-1], each = text(found[-1].value + each.value[:size]), text(each.value[size:])
            if not each.value:
                continue
        found += [*waiting, each]
        waiting = []
    return [each for each in (*found, *waiting) if each.kind != "text" or each.value]
