"""What a line carries round the parser and search: its layout, its tags and its literals."""

from dataclasses import dataclass, field
from typing import Literal

# A break is a tab or the like, which takes the place of a space. A point has no partner.
Role = Literal["open", "close", "point", "break"]


@dataclass(frozen=True)
class Mark:
    """Text that stands between words, such as a tag or an emoji."""

    text: str
    role: Role
    at: int  # how many words come before it, or characters until the line is parsed
    spaced: tuple[bool, bool] = (False, False)  # whether a point has a space before it, and after


@dataclass(frozen=True)
class Markup:
    prefix: str = ""
    suffix: str = ""
    marks: list[Mark] = field(default_factory=list)  # in order, and properly nested
    literals: list[int] = field(default_factory=list)  # the words that must not change


def partners(marks: list[Mark]) -> dict[int, int]:
    """For each opening and each closing mark, the index of the other."""
    found, opened = {}, []
    for index, mark in enumerate(marks):
        if mark.role == "open":
            opened.append(index)
        elif mark.role == "close":
            found[index] = opened.pop()
            found[found[index]] = index
    return found
