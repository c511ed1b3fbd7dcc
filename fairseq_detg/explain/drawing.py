"""Where the words, arcs and links of an explanation go in its picture, in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from wcwidth import wcswidth

from fairseq_detg.explain.explanation import Explanation
from fairseq_detg.text.tree import ROOT

_COLUMN, _GAP, _LEVEL, _LINKS_HEIGHT = 9.5, 22, 26, 110


@dataclass(frozen=True)
class Arc:
    dependent: int
    start: float  # at the head
    end: float
    top: float


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    source_y: float
    target_y: float
    source_x: list[float]  # the middle of each word
    target_x: list[float]
    arcs: list[Arc]


def draw(explanation: Explanation) -> Drawing:
    words = explanation.words
    # An arc's label must fit between neighbours.
    source = [
        max(_width(w.form), 0.7 * _width(w.tag) + 20, 0.7 * _width(w.relation) + 20) + _GAP
        for w in words
    ]
    target = [_width(word) + _GAP for word in explanation.target_words]
    width = max(sum(source), sum(target), 1)
    source_x, target_x = _middles(source, width), _middles(target, width)

    edges = [(word.head, position) for position, word in enumerate(words) if word.head != ROOT]
    filled, levels = [0] * len(words), {}
    for head, dependent in sorted(edges, key=lambda edge: abs(edge[0] - edge[1])):
        left, right = sorted((head, dependent))
        levels[dependent] = 1 + max(filled[left:right])
        filled[left:right] = [levels[dependent]] * (right - left)
    base = _LEVEL * max(filled, default=0) + 20
    arcs = [
        Arc(
            dependent,
            source_x[head] + (6 if dependent > head else -6),
            source_x[dependent],
            base - _LEVEL * levels[dependent],
        )
        for head, dependent in edges
    ]
    target_y = base + 40 + _LINKS_HEIGHT
    return Drawing(width, target_y + 14, base + 22, target_y, source_x, target_x, arcs)


def _width(text: str) -> float:
    return _COLUMN * max(wcswidth(text), len(text))


def _middles(widths: Sequence[float], total: float) -> list[float]:
    scale = total / (sum(widths) or 1)
    pairs = zip(accumulate(widths), widths, strict=True)
    return [round(scale * (end - width / 2), 1) for end, width in pairs]
