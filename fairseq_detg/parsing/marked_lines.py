"""Parses lines without their markup, and gives each tree its own line's."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from fairseq_detg.errors import DetgError
from fairseq_detg.parsing.line_parser import LineParser
from fairseq_detg.text.constraints.source import Place, resegment
from fairseq_detg.text.markup import Mark, partners
from fairseq_detg.text.markup_removal import STAND_IN, BareLine
from fairseq_detg.text.tree import Tree


def parse_marked(parser: LineParser, lines: Sequence[BareLine]) -> list[Tree]:
    """Each literal is one word of its tree, exactly as it was written."""
    trees = parser.parse([line.text for line in lines])
    return [_with_markup(tree, line) for tree, line in zip(trees, lines, strict=True)]


def _with_markup(tree: Tree, line: BareLine) -> Tree:
    markup = line.markup
    if not markup.marks and not markup.literals:
        return replace(tree, markup=markup)
    text, places = tree.layout()
    moved = _moved(line.text, text)
    wanted = [(moved[at + 1] - 1, moved[at + 1]) for at in markup.literals]
    if len(set(wanted)) < len(wanted) or any(text[a:b].upper() != STAND_IN for a, b in wanted):
        raise DetgError(f"the parser lost a part of the line {line.text!r}")
    if not set(wanted) <= set(places):
        if tree.contractions:  # which cannot be cut
            return _with_markup(replace(tree, contractions={}), line)
        source = resegment(tree, text, places, dict.fromkeys(wanted))
        cut, places = source.tree, source.places
        tree = replace(
            tree,
            words=cut.words,
            upos=cut.upos,
            xpos=cut.xpos,
            heads=cut.heads,
            relations=cut.relations,
        )
    literals = [bisect_left(places, place) for place in wanted]
    for word, literal in zip(literals, line.literals, strict=True):
        tree.words[word] = literal
        if tree.upos[word] == "PUNCT":
            tree.upos[word] = "X"
    marks = _between_words([replace(m, at=moved[m.at]) for m in markup.marks], places)
    unspaced = [word for word, (a, b) in enumerate(pairwise(places)) if a[1] == b[0]]
    markup = replace(markup, marks=marks, literals=literals)
    return replace(tree, text=tree.spelt(unspaced), markup=markup)


def _moved(given: str, parsed: str) -> Sequence[int]:
    """Where each place between two characters has gone, as parsing may change the spelling."""
    if given == parsed:
        return range(len(given) + 1)
    from rapidfuzz.distance import Levenshtein

    def key(text: str) -> str:
        return "".join(character.lower()[0] for character in text)

    moved = [0]
    for step in Levenshtein.opcodes(key(given), key(parsed), score_hint=8):
        size = step.src_end - step.src_start
        moved += (min(step.dest_start + k, step.dest_end) for k in range(1, size + 1))
    return moved


def _between_words(marks: list[Mark], places: list[Place]) -> list[Mark]:
    """A pair that starts or ends inside a word takes all of it, unless another pair has."""
    starts, ends = ([place[side] for place in places] for side in (0, 1))
    other, done, found = partners(marks), 0, []
    for index, mark in enumerate(marks):
        wraps = mark.role == "open" and marks[other[index]].at > mark.at
        done = max(done, bisect_right(ends, mark.at) if wraps else bisect_left(starts, mark.at))
        found.append(replace(mark, at=done))
    return found
