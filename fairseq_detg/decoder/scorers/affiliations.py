"""Reads `Affiliation::number` of csrc/search/rule.h."""

from fairseq_detg.storage import Array


def affiliation_flags(numbers: Array, positions: Array) -> Array:
    """For each affiliation, a flag for each source position.

    Search numbers an affiliation by its first position, and then a bit each for eight words.
    """
    offsets = positions - (numbers[:, None] >> 8)
    flags: Array = (offsets >> 3 == 0) & (numbers[:, None] >> (offsets & 7) & 1 > 0)
    return flags
