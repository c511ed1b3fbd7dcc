"""The encoder of the convolutional joint models: convolution, local gate, convolution, global gate.

A sentence is padded at the front with zeros to 40 words, or to an even length if it is longer.
Windows that see only padding are all alike, so one of them is computed and counted for the rest.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

PADDED_LENGTH = 40
MAX_POOLING = 16  # a padded sentence has 17 windows
_REACH = 6  # a second-layer window covers 8 words, and the next starts 2 words on


class Windows(NamedTuple):
    """The first layer before any guide is added, with a row for each sentence or guide."""

    sums: Tensor  # (rows, positions, size), before the activation
    gates: Tensor  # (rows, pairs of positions), before the sigmoid
    log_copies: Tensor  # (rows, second-layer windows): how many windows each stands for

    def rows(self, index: Tensor) -> "Windows":
        return Windows(*(part.index_select(0, index) for part in self))


def sliding(items: Tensor, width: int, step: int = 1) -> Tensor:
    """(rows, positions, size) to (rows, windows, width * size). ONNX cannot export `unfold`."""
    return torch.cat([items[:, k : k + 1 - width or None : step] for k in range(width)], 2)


class ConvolutionalEncoder(nn.Module):
    def __init__(
        self,
        size: int,
        activation: Callable[[Tensor], Tensor],
        local_pooling: bool,
        global_pooling: int,
    ) -> None:
        super().__init__()
        self.activation = activation
        self.local_pooling, self.global_pooling = local_pooling, global_pooling
        self.first = nn.Linear(3 * size, size)
        self.local_gate = nn.Linear(4 * size, 1)
        self.second = nn.Linear(3 * size, size)
        self.global_gate = nn.Linear(size, 1, bias=False)
        self.last = nn.Linear(size, size)

    def windows(self, embeddings: Tensor, lengths: Tensor) -> Windows:
        """`embeddings` are padded with zeros at the front, by any amount."""
        total = (lengths.clamp(min=PADDED_LENGTH)[:, None] + 1 - _REACH) // 2
        kept = torch.minimum(total, (lengths[:, None] + 1) // 2 + max(1, self.global_pooling))
        count: Any = kept.max()  # as an int, it would become a constant of the exported graph
        from_end = torch.arange(count - 1, -1, -1, device=lengths.device)
        copies = torch.where(from_end == kept - 1, total - from_end, from_end < kept)
        padding = 2 * from_end.shape[0] + _REACH - embeddings.shape[1]
        padded = F.pad(embeddings, (0, 0, padding, 0))
        return Windows(
            self.first(sliding(padded, 3)),
            self.local_gate(sliding(padded, 4, 2))[..., 0],
            copies.float().log().to(embeddings.dtype),
        )

    def forward(self, windows: Windows) -> Tensor:
        rows, _, size = windows.sums.shape
        left, right = self.activation(windows.sums).reshape(rows, -1, 2, size).unbind(2)
        if self.local_pooling:
            pairs = torch.maximum(left, right)
        else:
            pairs = torch.lerp(right, left, windows.gates.sigmoid()[..., None])
        # This is self.second(sliding(pairs, 3)), as a channels-last convolution without a copy.
        kernel = self.second.weight.view(self.second.out_features, 1, 3, -1).permute(0, 3, 1, 2)
        convolved = F.conv2d(pairs[:, None].permute(0, 3, 1, 2), kernel, self.second.bias)
        segments = self.activation(convolved.permute(0, 2, 3, 1)[:, 0])
        if self.global_pooling:
            real = segments.masked_fill(windows.log_copies.isinf()[..., None], -torch.inf)
            summary = real.topk(self.global_pooling, 1).values.mean(1)
        else:
            weights = (self.global_gate(segments) + windows.log_copies[..., None]).softmax(1)
            summary = (weights * segments).sum(1)
        representation: Tensor = self.last(summary)
        return representation
