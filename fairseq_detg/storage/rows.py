"""Rows of different lengths, kept end to end. Row i runs from offsets[i] to offsets[i + 1]."""

import numpy as np

from fairseq_detg.storage.arrays import Array


def gather_rows(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The indexes of all the items of those rows, in order, and the size of each row."""
    sizes = offsets[rows + 1] - offsets[rows]
    shifts = (offsets[rows] - sizes.cumsum() + sizes).repeat(sizes)
    return shifts + np.arange(len(shifts)), sizes
