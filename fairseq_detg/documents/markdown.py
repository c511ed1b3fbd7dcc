"""Markdown. markdown-it finds the text, and only that is replaced in the source."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from markdown_it.token import Token

from fairseq_detg.documents.html import translate_fragments
from fairseq_detg.documents.html_tokens import Scope, tokenize
from fairseq_detg.documents.job import Job
from fairseq_detg.documents.markdown_inline import PARSER, translate_inlines

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")


@dataclass(frozen=True)
class _Place:
    start: int
    end: int
    continuation: str  # a line break, and what the block's further lines start with
    is_cell: bool


def translate_markdown(data: bytes, job: Job) -> bytes:
    mark, source = job.decode(data)
    lines, environment = _LINE.findall(source), dict[str, object]()
    starts = [0, *accumulate(map(len, lines))]
    tokens = list(_translatable(PARSER.parse(source, environment)))

    placed = list(_placed(tokens, lines, starts))
    texts = translate_inlines([token for token, _ in placed], environment, job)
    changes = []
    for (_, place), new in zip(placed, texts, strict=True):
        if new is not None:
            escaped = new.replace("|", "\\|") if place.is_cell else new
            changes.append((place.start, place.end, escaped.replace("\n", place.continuation)))

    blocks = [t for t in tokens if t.type == "html_block" and t.map]
    places = list(_placed_lines(blocks, lines, starts))
    fragments = translate_fragments([token.content.rstrip("\n") for token, _ in places], job)
    for (token, place), new in zip(places, fragments, strict=True):
        if new != token.content.rstrip("\n"):
            changes.append(
                (place.start, place.end, new.strip(" \t").replace("\n", place.continuation))
            )

    parts, done = [mark], 0
    for start, end, new in sorted(changes):
        parts += [source[done:start], new]
        done = end
    return "".join([*parts, source[done:]]).encode()


def _translatable(tokens: Sequence[Token]) -> Iterator[Token]:
    """An element with translate="no" may hold any number of blocks."""
    scope, is_fixed = Scope(), False
    for token in tokens:
        if not is_fixed:
            yield token
        if token.type == "html_block":
            is_fixed = list(map(scope, tokenize(f"{token.content}.")))[-1].is_fixed


def _placed(
    tokens: Sequence[Token], lines: list[str], starts: list[int]
) -> Iterator[tuple[Token, _Place]]:
    """Tokens know only their lines, so their text is looked for there."""
    passed: dict[int, int] = defaultdict(int)  # in the row of a table
    for opening, token in pairwise(tokens):
        if token.type != "inline" or not token.content or not token.map:
            continue
        if opening.type == "admonition_title_open":  # it also names the kind of the box
            continue
        if opening.type not in ("th_open", "td_open"):
            yield from _placed_lines([token], lines, starts)
            continue
        row, written = token.map[0], token.content.replace("|", "\\|")
        if (column := lines[row].find(written, passed[row])) >= 0:
            passed[row] = column + len(written)
            yield token, _Place(starts[row] + column, starts[row] + passed[row], " ", True)


def _placed_lines(
    tokens: Sequence[Token], lines: list[str], starts: list[int]
) -> Iterator[tuple[Token, _Place]]:
    for token in tokens:
        first = token.map[0] if token.map else 0
        own = token.content.rstrip("\n").split("\n")
        last = first + len(own) - 1
        start, end = (
            lines[first].rfind(own[0].strip(" \t")),
            lines[last].rfind(own[-1].strip(" \t")),
        )
        if min(start, end) < 0:
            continue
        # What a line has besides its content are the marks of quotations, and the indent of a list.
        prefix = lines[last][: max(0, end - (len(own[-1]) - len(own[-1].lstrip(" \t"))))]
        ending = lines[first][len(lines[first].rstrip("\r\n")) :]
        stop = starts[last] + end + len(own[-1].strip(" \t"))
        yield token, _Place(starts[first] + start, stop, ending + prefix, False)
