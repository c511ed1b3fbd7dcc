"""Puts a line's marks into its translation, by way of the word links."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from fairseq_detg.text.markup import Mark, Markup, partners

# A pair takes in up to two foreign words for the sake of one more of its own.
_OWN_WORD, _FOREIGN_WORD = 5, -2


def order_by_cells(marks: list[Mark], sources: Sequence[Sequence[int]]) -> list[int] | None:
    """An order of a translation's words in which none has crossed a tab, if there is a tab."""
    if not (tabs := [mark.at for mark in marks if mark.role == "break" and "\t" in mark.text]):
        return None
    cells, cell = [0] * len(sources), len(tabs)
    # A word without a link, such as an article, goes with the next one.
    for word in reversed(range(len(sources))):
        cells[word] = cell = bisect_right(tabs, min(sources[word])) if sources[word] else cell
    return sorted(range(len(sources)), key=cells.__getitem__)


def place_marks(marks: list[Mark], size: int, sources: Sequence[Sequence[int]]) -> list[Mark]:
    """From a source of `size` words to a translation whose words are linked to `sources`.

    Pairs are placed from the outside in, each within the one round it, so they stay nested.
    """
    if not marks:
        return []
    links, other = _Links(size, sources), partners(marks)
    placed: list[Mark] = []
    # What is left to do, the next thing last: a mark to write, or the inside of a pair to fill.
    pending: list[Mark | _Region] = [_Region(range(len(marks)), range(size), range(len(sources)))]
    while pending:
        task = pending.pop()
        if isinstance(task, Mark):
            placed.append(task)
            continue
        for index, target in reversed(links.arrange(task, marks, other)):
            if index in other:
                closer = marks[other[index]]
                source = range(marks[index].at, closer.at)
                pending.append(replace(closer, at=target.stop))
                pending.append(_Region(range(index + 1, other[index]), source, target))
            pending.append(replace(marks[index], at=target.start))
    return placed


def write_line(markup: Markup, words: Sequence[tuple[str, str]]) -> str:
    """`words` are the translation's, each after its gap, and the marks count those."""
    between: dict[int, list[Mark]] = {}
    for mark in markup.marks:
        between.setdefault(mark.at, []).append(mark)
    parts = [markup.prefix]
    for at, (gap, word) in enumerate([*words, ("", "")]):
        parts += [*_filled(gap, between[at], at > 0), word] if at in between else [gap, word]
    return "".join([*parts, markup.suffix])


def _filled(gap: str, marks: list[Mark], follows_word: bool) -> Iterator[str]:
    """Pairs hug their words, and a point has the spaces that it had."""
    spaces = [""] * (len(marks) + 1)
    for index, mark in enumerate(marks):
        if mark.role == "point" and not any(mark.spaced) and not mark.text.startswith("<"):
            spaces[index : index + 2] = gap, gap  # an emoji from a text that has no spaces
        if mark.role == "point" and mark.spaced[0] and (index or follows_word):
            spaces[index] = " "
        if mark.role == "point" and mark.spaced[1] and (gap or not follows_word):
            spaces[index + 1] = " "
    if not any(spaces) and all(mark.role != "break" for mark in marks):
        roles = [mark.role for mark in marks]
        spaces[roles.index("open") if "open" in roles else -1] = gap
    for space, mark in zip(spaces, marks, strict=False):
        yield space + mark.text
    yield spaces[-1]


@dataclass(frozen=True)
class _Region:
    """The inside of a pair, or the whole line."""

    marks: range
    source: range
    target: range


class _Links:
    def __init__(self, size: int, sources: Sequence[Sequence[int]]) -> None:
        self._sources = sources
        self._targets: list[list[int]] = [[] for _ in range(size)]
        for target, linked in enumerate(sources):
            for source in linked:
                self._targets[source].append(target)
        self._linked_before = [0, *accumulate(map(bool, sources))]

    def arrange(
        self, region: _Region, marks: list[Mark], other: dict[int, int]
    ) -> list[tuple[int, range]]:
        """The region's outermost marks in their new order, each with the words that it wraps."""
        outermost, index = [], region.marks.start
        while index < region.marks.stop:
            outermost.append(index)
            index = other.get(index, index) + 1
        found: dict[int, range] = {}
        edges: list[int] = []  # of the words that pairs have taken, as start, stop, start, ...
        for index in outermost:
            source = range(marks[index].at, marks[other.get(index, index)].at)
            if source and (target := self._wrapped(source, region, edges)):
                found[index] = target
                insort(edges, target.start)
                insort(edges, target.stop)
        # Where two pairs touch, as cells do, no word that translates nothing is left between them.
        for left, right in pairwise(sorted(found, key=lambda index: found[index].start)):
            between = found[left].stop, found[right].start
            if marks[other[left]].at == marks[right].at and not self._count_linked(*between):
                edges[bisect_right(edges, between[1]) - 1] = between[0]
                found[right] = range(between[0], found[right].stop)
        if points := [index for index in outermost if index not in found]:
            for index, at in zip(
                points, self._gaps(region, [marks[k] for k in points]), strict=True
            ):
                passed = bisect_left(edges, at)
                at = edges[passed] if passed % 2 else at
                found[index] = range(at, at)
        return sorted(found.items(), key=lambda item: (item[1].start, item[1].stop, item[0]))

    def _wrapped(self, source: range, region: _Region, edges: list[int]) -> range:
        """The best run of free words for a pair. It is empty if none is linked to the source."""
        if source == region.source:
            return region.target
        linked = sorted(
            {at for word in source for at in self._targets[word] if at in region.target}
        )
        best, best_score, score, start, previous, stretch = range(0), 0, 0, 0, 0, -1
        for at in linked:
            if (passed := bisect_right(edges, at)) % 2:
                continue
            score += _FOREIGN_WORD * self._count_linked(previous + 1, at)
            if score <= 0 or passed != stretch:
                score, start = 0, at
            score, previous, stretch = score + _OWN_WORD, at, passed
            if score > best_score:
                best, best_score = range(start, at + 1), score
        if not best:
            return best
        # A pair at the very start or end takes the words there that translate nothing.
        (start, stop), (low, high) = (best.start, best.stop), (region.target[0], region.target.stop)
        if source.start == region.source.start and not self._count_linked(low, start):
            start = low
        if source.stop == region.source.stop and not self._count_linked(stop, high):
            stop = high
        return range(start, stop)

    def _gaps(self, region: _Region, marks: list[Mark]) -> Iterator[int]:
        """Each has as many linked words before it as the source words before it have."""
        linked = [at for at in region.target if self._sources[at]]
        firsts = sorted(min(self._sources[at]) for at in linked)
        for mark in marks:
            count = bisect_left(firsts, mark.at)
            if mark.at >= region.source.stop:
                yield region.target.stop
            else:
                is_first = not count or mark.at <= region.source.start
                yield region.target.start if is_first else linked[count - 1] + 1

    def _count_linked(self, start: int, stop: int) -> int:
        return self._linked_before[stop] - self._linked_before[start]
