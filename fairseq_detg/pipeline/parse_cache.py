"""Parses a corpus in chunks and keeps each, so that a stopped or extended job goes on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fairseq_detg.errors import FileError
from fairseq_detg.parallel import batched
from fairseq_detg.parsing.line_parser import LineParser, is_too_long
from fairseq_detg.parsing.marked_lines import parse_marked
from fairseq_detg.pipeline.digests import code_digest, digest_of
from fairseq_detg.progress import reporter
from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.lines import read_lines, write_lines
from fairseq_detg.text.markup_removal import with_stand_ins

CHUNK_LINES = 500


def parse_with_cache(parser: LineParser, lines: Sequence[str], cache: Path) -> Iterator[str]:
    """Yields CoNLL-U. A line that is too long to parse keeps its text, but has no words."""
    cache.mkdir(exist_ok=True)
    identity = [parser.identity(), code_digest(("parsing", "text"))]
    with reporter("parsing") as report:
        for number, chunk in enumerate(batched(lines, CHUNK_LINES)):
            report(number * CHUNK_LINES, len(lines))
            if parser.learnt:  # a system's own parser is quicker than the cache
                yield from _parsed(parser, chunk)
                continue
            key = digest_of([identity, chunk, list(map(parser.respell, _usable(chunk)))])
            # Compressed, because gzip's checksum then vouches for it.
            path = cache / f"{key[:24]}.conllu.gz"
            if not (stored := _stored(path)):
                write_lines(path, _parsed(parser, chunk))
                stored = list(read_lines(path))
            yield from stored


def _usable(lines: list[str]) -> list[str]:
    return ["" if is_too_long(line) else line for line in lines]


def _parsed(parser: LineParser, lines: list[str]) -> Iterator[str]:
    trees = parse_marked(parser, list(map(with_stand_ins, _usable(lines))))
    for tree, line in zip(trees, lines, strict=True):
        yield format_tree(tree if tree.text else replace(tree, text=line))


def _stored(path: Path) -> list[str]:
    try:
        return list(read_lines(path))
    except (FileNotFoundError, FileError):
        return []
