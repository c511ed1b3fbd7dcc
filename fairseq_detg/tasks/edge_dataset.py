"""DETG's training examples, one for each edge."""

from typing import Any

import numpy as np
import torch

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.edge_inputs import EdgeEncoder, Forest
from fairseq_detg.models.tracing import as_tensors
from fairseq_detg.storage import Array
from fairseq_detg.tasks.index_dataset import IndexDataset


class EdgeDataset(IndexDataset):
    def __init__(
        self, forest: Forest, examples: _core.EdgeExamples, edges: Array, encoder: EdgeEncoder
    ) -> None:
        super().__init__(np.ones(len(edges), np.int8))
        self.forest, self.examples, self.edges, self.encoder = forest, examples, edges, encoder

    def ordered_indices(self) -> Array:
        return np.random.permutation(len(self))  # fairseq has seeded this for the epoch

    def gather(self, samples: list[int]) -> dict[str, Any]:
        edges = self.edges[samples]
        rows = np.arange(len(edges))
        inputs = {
            **self.encoder.source_side(self.forest, edges),
            "head_strings": self.encoder.strings(self.examples, self.forest.heads[edges]),
            "head_edges": rows,
            "dependent_strings": self.encoder.strings(self.examples, edges),
            "dependent_edges": rows,
        }
        orientations = torch.from_numpy(self.examples.orientations[edges])
        usable = orientations >= 0
        return {
            "id": torch.tensor(samples),
            "nsentences": len(edges),
            "net_input": as_tensors(inputs),
            "head_counts": torch.from_numpy(self.forest.dependent_counts[self.forest.heads[edges]]),
            "usable": usable,
            "side": orientations[usable] // 2 == 1,
            "adjacency": orientations[usable] % 2 == 1,
        }
