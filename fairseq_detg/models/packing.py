"""Lays out weights and activations as the core's kernels read them (see csrc/neural/matrix.h)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_WIDTH_UNIT = 8


def padded(rows: Tensor) -> Tensor:
    """With zeros after each row, up to a width that the kernels can take."""
    return F.pad(rows, (0, -int(rows.shape[-1]) % _WIDTH_UNIT))


def packed_layer(blocks: Sequence[Tensor], bias: Tensor) -> Tensor:
    """A row for each value of each padded input vector, and a last one for the bias.

    `blocks` are the parts of a linear layer's weight that the input vectors meet.
    """
    return torch.cat([*(padded(block).T for block in blocks), bias[None]])


def packed_linear(layer: nn.Linear) -> Tensor:
    return padded(packed_layer([layer.weight], layer.bias))
