"""What a corpus shows of negation in its two languages."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from fairseq_detg.storage import Array, ArrayFormat, ByteArray, Folder, Int32Array

NEGATION_FILE = "negation.bin"
ANY = -1  # in place of a word's id
START, MIDDLE, END = range(3)
CARRIER_DISTANCES = (-2, -1, 1)  # from the negator; the first that has a carrier counts

_FORMAT = ArrayFormat("negation", 1)


@dataclass(frozen=True)
class NegationModel:
    """Each array but `unseen` has a row of ids for each entry."""

    # A source word that must give a negator. Then its translation if no rule does so: a negator,
    # and one more word or ANY.
    required: Int32Array
    # A required word, a word near it that gives the negator in its stead, and that word's
    # translation if no rule does so.
    carriers: Int32Array
    allowed: Int32Array  # a source word that may give a negator
    questioning: Int32Array  # one that denies nothing between a word and its repetition: 是不是
    affixes: Int32Array  # one that also negates as a part of a word, and at which place in it
    # The word before or ANY, a required word, the word after or ANY, and a target word that
    # translates them with no negator. That is ANY for an idiom.
    paraphrases: Int32Array
    unseen: ByteArray  # packed: the source language's listed negators that the corpus lacks
    negators: Int32Array  # a target word that negates
    bound: Int32Array  # one that is only right in a negated sentence, such as French "ne"

    @classmethod
    def empty(cls) -> "NegationModel":
        nothing: list[Array] = [np.zeros(0, np.uint8) for _ in fields(cls)]
        return cls(*nothing)

    def save(self, folder: Path) -> None:
        _FORMAT.save(folder / NEGATION_FILE, vars(self))

    @classmethod
    def load(cls, folder: Folder) -> "NegationModel":
        return cls(**_FORMAT.load(folder / NEGATION_FILE))


def find_affix(word: str, affix: str) -> tuple[int, int] | None:
    """Where an affix starts in a longer word, and whether that is its START, MIDDLE or END."""
    if (start := word.find(affix)) < 0 or len(word) == len(affix):
        return None
    return start, START if not start else END if start + len(affix) == len(word) else MIDDLE


def is_repeated(before: str, negator: str, after: str) -> bool:
    """Whether the word before a negator comes again: 是 不 是, 是 不是 or 喜 不 喜欢."""
    return before.isalpha() and (after.startswith(before) or negator[1:] == before)


def contexts(before: int, word: int, after: int) -> set[tuple[int, int, int]]:
    """A word alone, with either neighbour, and with both."""
    return {(left, word, right) for left in (ANY, before) for right in (ANY, after)}
