"""Finished text that can still be taken apart between its words."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple


class Piece(NamedTuple):
    gap: str  # the space before it, if any
    text: str


def join(pieces: Iterable[Piece]) -> str:
    return "".join(chain.from_iterable(pieces))
