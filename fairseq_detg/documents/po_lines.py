"""Changes a PO file's entries within its lines, as a library would write more of them anew."""

import re
import textwrap
from dataclasses import dataclass

import polib

_KEYWORD = re.compile(r'\s*(msg[a-z]+|#~|#|")?')
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_WIDTH = 79


@dataclass
class Place:
    """Of one entry, by lines from 0."""

    comments: int
    source: int
    target: int = 0
    end: int = 0


def find_places(lines: list[str]) -> list[Place]:
    """Of the entries that are not obsolete. The lines are valid PO."""
    places: list[Place] = []
    comments = 0
    for number, line in enumerate(lines):
        keyword = match[1] if (match := _KEYWORD.match(line)) else None
        if keyword in ("msgctxt", "msgid") and (not places or places[-1].target):
            places.append(Place(comments, number))
        elif keyword == "msgstr" or (keyword == '"' and places and places[-1].target):
            places[-1].target, places[-1].end = places[-1].target or number, number + 1
        if keyword != "#":
            comments = number + 1
    return places


def filled(lines: list[str], place: Place, targets: dict[str, str], note: str) -> list[str]:
    """The entry as a fuzzy one. `targets` are by keyword."""
    comments = lines[place.comments : place.source]
    flags = next((k for k, line in enumerate(comments) if line.lstrip().startswith("#,")), None)
    if flags is None:
        previous = (k for k, line in enumerate(comments) if line.lstrip().startswith("#|"))
        comments.insert(next(previous, len(comments)), "#, fuzzy")
    elif "fuzzy" not in re.split(r"[,\s]+", comments[flags]):
        comments[flags] = comments[flags].replace("#,", "#, fuzzy,", 1)
    notes = textwrap.wrap(note, _WIDTH, initial_indent="# ", subsequent_indent="# ")
    written = [line for keyword, value in targets.items() for line in field(keyword, value)]
    return [*notes, *comments, *lines[place.source : place.target], *written]


def field(keyword: str, value: str) -> list[str]:
    escaped = (polib.escape(line) for line in _LINE.findall(value) or [""])
    quoted = ['"' + _CONTROL.sub(lambda c: f"\\{ord(c[0]):03o}", line) + '"' for line in escaped]
    return [f"{keyword} {quoted[0]}"] if len(quoted) == 1 else [f'{keyword} ""', *quoted]
