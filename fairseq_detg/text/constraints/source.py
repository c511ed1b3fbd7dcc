"""A tree made ready for search, in which each part with a constraint is one word."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from fairseq_detg.text.constraints.literals import series_of
from fairseq_detg.text.tree import ROOT, Tree

Reason = Literal["glossary", "verbatim", "number", "unknown"]
Place = tuple[int, int]  # in the text


@dataclass(frozen=True)
class Constraint:
    text: str
    reason: Reason
    alternatives: tuple[str, ...] = ()  # which a rule may write instead, such as "twenty" for 20


@dataclass(frozen=True)
class Source:
    tree: Tree
    origins: list[list[int]]  # for each word, the input's words in it, the highest first
    constraints: dict[int, Constraint]
    places: list[Place]  # of the words, in the input's text

    def is_ordered(self, copied: list[int]) -> bool:
        """Whether words that are written in this order keep each series of literals in order."""
        if not self.constraints:
            return True
        names = {self._series.get(word) for word in copied} - {None}
        orders = ([word for word in copied if self._series.get(word) == name] for name in names)
        return all(order == sorted(order) for order in orders)

    @cached_property
    def _series(self) -> dict[int, str | None]:
        found = self.constraints.items()
        return {word: series_of(each.text) for word, each in found if each.reason == "verbatim"}


def blanked(text: str, places: Collection[Place]) -> str:
    """With line feeds in those places, which no later search then matches."""
    if not places:
        return text
    parts, done = [], 0
    for start, end in sorted(places):
        parts += [text[done:start], "\n" * (end - start)]
        done = end
    return "".join([*parts, text[done:]])


def resegment(
    tree: Tree, text: str, places: list[Place], fixed: dict[Place, Constraint | None]
) -> Source:
    """Splits and joins words so that each of the `fixed` places, which don't overlap, is one.

    `places` are those of the tree's words. A place without a constraint is left to the rules.
    """
    if tree.contractions:
        # Nobody can say which word of a contraction a part of it belongs to.
        inner = {at for a, b in pairwise(places) if a == b for at in range(a[0] + 1, a[1])}
        fixed = {place: each for place, each in fixed.items() if inner.isdisjoint(place)}
    if not fixed:
        return Source(tree, [[word] for word in range(len(tree))], {}, places)
    pieces = _cut(places, sorted(fixed))
    main = _main_pieces(tree, pieces, fixed)
    depths = _depths(tree)

    def height(index: int) -> tuple[int, bool]:
        word = pieces[index].word
        return depths[word], index != main[word]

    groups: list[list[int]] = []
    for index, piece in enumerate(pieces):
        if not (piece.inside and index and piece.inside == pieces[index - 1].inside):
            groups.append([])
        groups[-1].append(index)
    group_of = {index: number for number, group in enumerate(groups) for index in group}

    source = Source(Tree.empty(), [], {}, [])
    for number, group in enumerate(groups):
        # The highest piece stands for the group. Its head is higher still, so no cycle can form.
        group.sort(key=height)
        top, words = pieces[group[0]], list(dict.fromkeys(pieces[index].word for index in group))
        head, relation = tree.heads[top.word], tree.relations[top.word]
        if group[0] != main[top.word]:
            head, relation = top.word, "dep"
        start, end = top.inside or top.place
        is_whole = not top.inside and top.place == places[top.word]
        tagged = next((word for word in words if tree.upos[word] != "PUNCT"), top.word)
        source.tree.append(
            tree.words[top.word] if is_whole else text[start:end],
            tree.upos[tagged],
            tree.xpos[tagged],
            ROOT if head == ROOT else group_of[main[head]],
            relation,
        )
        source.origins.append(words)
        source.places.append((start, end))
        if top.inside and (constraint := fixed[top.inside]):
            source.constraints[number] = constraint
    return source


@dataclass(frozen=True)
class _Piece:
    word: int
    place: Place
    inside: Place | None  # the fixed place that it is part of


def _cut(places: list[Place], fixed: list[Place]) -> list[_Piece]:
    edges = [edge for place in fixed for edge in place]
    pieces = []
    for word, (start, end) in enumerate(places):
        cuts = edges[bisect_right(edges, start) : bisect_right(edges, end - 1)]
        for place in pairwise(sorted({start, *cuts, end})):
            passed = bisect_right(edges, place[0])
            pieces.append(_Piece(word, place, fixed[passed // 2] if passed % 2 else None))
    return pieces


def _main_pieces(
    tree: Tree, pieces: list[_Piece], fixed: dict[Place, Constraint | None]
) -> dict[int, int]:
    """The piece that takes each word's role. The others depend on it."""

    def claim(index: int) -> bool:
        piece = pieces[index]
        if piece.inside and (constraint := fixed[piece.inside]) and constraint.reason == "glossary":
            return True
        # A name that got stuck to a verb is its object, and not the verb.
        return bool(piece.inside) != (tree.upos[piece.word] in ("VERB", "ADP"))

    return {pieces[index].word: index for index in sorted(range(len(pieces)), key=claim)}


def _depths(tree: Tree) -> list[int]:
    dependents: dict[int, list[int]] = {}
    for word, head in enumerate(tree.heads):
        dependents.setdefault(head, []).append(word)
    depths, order = [0] * len(tree), list(dependents[ROOT])
    for head in order:
        for word in dependents.get(head, []):
            depths[word] = depths[head] + 1
            order.append(word)
    return depths
