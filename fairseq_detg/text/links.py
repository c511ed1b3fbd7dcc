"""Word alignments in the Pharaoh format: `source-target` pairs that count from 0."""

import re
from collections.abc import Iterable
from pathlib import Path

from fairseq_detg.errors import FileError

Link = tuple[int, int]

_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def parse_links(line: str, sizes: tuple[int, int], path: Path, number: int) -> list[Link]:
    """Returns the distinct links, sorted. `sizes` are the source's and the target's length."""
    links = set()
    for field in line.split():
        match = _LINK.fullmatch(field)
        if not match:
            raise FileError(path, number, f"{field!r} is not a link such as 0-1")
        link = int(match[1]), int(match[2])
        if link[0] >= sizes[0] or link[1] >= sizes[1]:
            cause = (
                f"link {field} is out of range: the pair has {sizes[0]} source and {sizes[1]} "
                "target words (links are source-target and count from 0)"
            )
            raise FileError(path, number, cause)
        links.add(link)
    return sorted(links)


def format_links(links: Iterable[Link]) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)
