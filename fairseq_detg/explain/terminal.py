"""An explanation as plain text."""

import re
from collections.abc import Iterator, Sequence

from wcwidth import wcswidth

from fairseq_detg.explain.explanation import Explanation, Word
from fairseq_detg.text.tree import ROOT

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # a word must not steer the terminal
_MAX_INDENT = 20
_DIFFERENCES_SHOWN = 3


def as_text(explanation: Explanation, with_examples: bool) -> Iterator[str]:
    for line in _lines(explanation, with_examples):
        yield _CONTROL.sub("\ufffd", line).rstrip()


def _lines(explanation: Explanation, with_examples: bool) -> Iterator[str]:
    yield from (explanation.source, explanation.text, "")
    if not explanation.words:
        return
    rows = [["tree", "tag", "relation", "aligned to", "word rule", "edge rule"]]
    for branch, word in _branches(explanation.words):
        edge = "" if word.edge_rule is None else str(word.edge_rule + 1)
        linked = " ".join(word.translation) or "∅"
        rows.append(
            [branch + word.form, word.tag, word.relation, linked, str(word.word_rule + 1), edge]
        )
    yield from _table(rows)

    rows = [["rule", "kind", "source", "target", "score"]]
    for number, rule in enumerate(explanation.rules, 1):
        rows.append([str(number), rule.kind, rule.source, rule.target, f"{rule.score:+.3f}"])
    examples = [None, *(rule.example for rule in explanation.rules), None]
    for line, example in zip(_table(rows), examples, strict=True):
        yield line
        if with_examples and example:
            yield f"        from: {' '.join(example.source)}  =  {' '.join(example.target)}"

    rows = [["feature", "value", "weight", "score"]]
    for share in sorted(explanation.shares, key=lambda share: -abs(share.score)):
        rows.append(
            [share.feature, f"{share.value:.3f}", f"{share.weight:+.4f}", f"{share.score:+.3f}"]
        )
    yield from _table([*rows, ["total", "", "", f"{explanation.score:+.3f}"]])

    rows = [["behind", "runner-up", "mostly because of"]]
    for other in explanation.runners_up:
        changes = [*other.differences.items()][:_DIFFERENCES_SHOWN]
        causes = ", ".join(f"{name} {change:+.3f}" for name, change in changes)
        rows.append([f"{explanation.score - other.score:.3f}", other.text, causes])
    yield from _table(rows) if explanation.runners_up else ()


def _branches(words: Sequence[Word]) -> Iterator[tuple[str, Word]]:
    """Yields the words depth first, each with the lines that draw its place in the tree."""
    dependents: dict[int, list[int]] = {}
    for position, word in enumerate(words):
        dependents.setdefault(word.head, []).append(position)
    pending = [(dependents[ROOT][0], "", "")]
    while pending:
        position, branch, trunk = pending.pop()
        yield branch[-3 * _MAX_INDENT :], words[position]
        for rank, dependent in enumerate(reversed(dependents.get(position, []))):
            joint, rest = ("├─ ", "│  ") if rank else ("└─ ", "   ")
            pending.append((dependent, trunk + joint, trunk + rest))


def _table(rows: list[list[str]]) -> Iterator[str]:
    def width(cell: str) -> int:
        return max(wcswidth(cell), len(cell))

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(
            cell + " " * (size - width(cell)) for cell, size in zip(row, widths, strict=True)
        )
    yield ""
