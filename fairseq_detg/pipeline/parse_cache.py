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
            usable = ["" if is_too_long(line) else line for line in chunk]
            key = digest_of([identity, chunk, list(map(parser.respell, usable))])
            # Compressed, because gzip's checksum then vouches for it.
            path = cache / f"{key[:24]}.conllu.gz"
            if not (stored := _stored(path)):
                trees = parse_marked(parser, list(map(with_stand_ins, usable)))
                pairs = zip(trees, chunk, strict=True)
                write_lines(
                    path, (format_tree(replace(t, text=t.text or line)) for t, line in pairs)
                )
                stored = list(read_lines(path))
            yield from stored


def _stored(path: Path) -> list[str]:
    try:
        return list(read_lines(path))
    except (FileNotFoundError, FileError):
        return []
