"""DETG's training examples, one for each edge."""

from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset

from fairseq_detg.models.edge_inputs import EdgeEncoder, Forest
from fairseq_detg.storage import Array, Arrays


class EdgeDataset(FairseqDataset):
    """An item is only an edge's number. The collater gathers a whole batch from the arrays."""

    def __init__(
        self, forest: Forest, examples: Arrays, edges: Array, encoder: EdgeEncoder
    ) -> None:
        self.forest, self.examples, self.edges, self.encoder = forest, examples, edges, encoder

    def __len__(self) -> int:
        return len(self.edges)

    def __getitem__(self, index: int) -> int:
        return index

    def num_tokens(self, index: int) -> int:
        return 1

    def num_tokens_vec(self, indices: Array) -> Array:
        return np.ones(len(indices), np.int64)

    def ordered_indices(self) -> Array:
        return np.random.permutation(len(self))  # fairseq has seeded this for the epoch

    def collater(self, samples: list[int]) -> dict[str, Any]:
        if not samples:
            return {}
        edges = self.edges[samples]
        rows = torch.arange(len(edges))
        orientations = torch.from_numpy(self.examples["orientations"][edges])
        usable = orientations >= 0
        return {
            "id": torch.tensor(samples),
            "nsentences": len(edges),
            "net_input": {
                **self.encoder.source_side(self.forest, edges),
                "head_strings": self.encoder.strings(self.examples, self.forest.heads[edges]),
                "head_edges": rows,
                "dependent_strings": self.encoder.strings(self.examples, edges),
                "dependent_edges": rows,
            },
            "usable": usable,
            "side": orientations[usable] // 2 == 1,
            "adjacency": orientations[usable] % 2 == 1,
        }
