"""A dataset whose items are only numbers: the collater gathers a whole batch at once."""

from typing import Any

import numpy as np
from fairseq.data import FairseqDataset

from fairseq_detg.storage import Array


class IndexDataset(FairseqDataset):
    batch_parts = 1  # each batch is cut into this many, one for each rank

    def __init__(self, sizes: Array) -> None:
        """`sizes` are what each item counts towards `--max-tokens`."""
        self.sizes = sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return index

    def filter_indices_by_size(self, indices: Array, max_sizes: Any) -> tuple[Array, list[int]]:
        """fairseq would drop an item that is larger than a batch."""
        return indices, []

    def batch_by_size(
        self, indices: Array, max_tokens: int | None, max_sentences: int | None, **_: Any
    ) -> list[Array]:
        """fairseq's own method cuts the last batch to a multiple of 8 and drops the rest."""
        starts, tokens, limit = [0], 0, max_tokens or np.inf
        for place, size in enumerate(self.sizes[indices].tolist()):
            if tokens and (place - starts[-1] == max_sentences or tokens + size > limit):
                starts.append(place)
                tokens = 0
            tokens += size
        batches = np.split(indices, starts[1:])
        return [part for batch in batches for part in np.array_split(batch, self.batch_parts)]

    def collater(self, samples: list[int]) -> dict[str, Any]:
        return self.gather(samples) if samples else {}  # a rank's batch may be empty

    def gather(self, samples: list[int]) -> dict[str, Any]:
        raise NotImplementedError
