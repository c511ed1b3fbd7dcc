"""Runs DETG before search, on every string that each word of each edge may turn into."""

from collections.abc import Sequence

import numpy as np
import torch

from fairseq_detg import _core
from fairseq_detg.models.adapter import Adapter
from fairseq_detg.models.detg import Detg
from fairseq_detg.models.edge_inputs import Forest
from fairseq_detg.parallel import batched
from fairseq_detg.storage import Array, Arrays

_EDGES_AT_ONCE = {"cpu": 64, "cuda": 1024}  # bounds memory, however long a sentence is


class DetgScorer(Adapter):
    model: Detg
    needs_strings = True

    def features(self) -> list[_core.Feature]:
        return [_core.DetgLoss()]

    def annotations(self, arrays: Arrays) -> list[_core.Annotation]:
        return [_core.EdgeLosses(**arrays)]

    def annotate_together(
        self, sentences: Sequence[Arrays], candidates: Sequence[_core.Candidates]
    ) -> list[Arrays]:
        offsets = np.cumsum([0, *(len(sentence["words"]) for sentence in sentences)])
        trees = {name: _joined(sentences, name) for name in ("words", "relations", "heads")}
        lengths = np.concatenate([np.diff(own.string_offsets) for own in candidates])
        counts = [len(own.keys) for own in candidates]
        table = {
            "positions": np.concatenate([own.positions for own in candidates])
            + np.repeat(offsets[:-1], counts),
            "strings": np.concatenate([own.strings for own in candidates]),
            "string_offsets": np.concatenate([[0], lengths.cumsum()]),
        }
        by_string, by_edge = self._losses(Forest({**trees, "source_offsets": offsets}), table)
        parts = zip(
            candidates,
            np.split(by_string.astype(np.float32), np.cumsum(counts)[:-1]),
            np.split(by_edge.astype(np.float32), offsets[1:-1]),
            strict=True,
        )
        return [
            {
                "keys": own.keys,
                "string_losses": string_losses,
                "orientation_losses": edge_losses.ravel(),
            }
            for own, string_losses, edge_losses in parts
        ]

    @torch.inference_mode()
    def _losses(self, forest: Forest, table: Arrays) -> tuple[Array, Array]:
        model = self.model
        by_string = np.zeros(len(table["positions"]))
        by_edge = np.zeros((len(forest.words), 2, 2))
        answers = torch.tensor([False, True], device=self.device)
        for chunk in batched(forest.edges, _EDGES_AT_ONCE[self.device.type]):
            edges = np.array(chunk)
            inputs, rows = model.inputs.source_side(forest, edges), {}
            for part, words in (("head", forest.heads[edges]), ("dependent", edges)):
                owners, rows[part] = np.nonzero(words[:, None] == table["positions"])
                inputs[f"{part}_edges"] = torch.from_numpy(np.ascontiguousarray(owners))
                inputs[f"{part}_strings"] = model.inputs.strings(table, rows[part])
            output = model(**{name: tensor.to(self.device) for name, tensor in inputs.items()})
            # A head's string is one choice, however many edges predict it, so it pays their mean.
            shares = forest.dependent_counts[table["positions"][rows["head"]]]
            np.add.at(by_string, rows["head"], output.head_losses.cpu().numpy() / shares)
            np.add.at(by_string, rows["dependent"], output.dependent_losses.cpu().numpy())
            side = model.hinge(output.side[:, None, None], answers[:, None])
            adjacency = model.hinge(output.adjacency[:, None, None], answers)
            by_edge[edges] = (side + adjacency).cpu().numpy()
        return by_string, by_edge


def _joined(parts: Sequence[Arrays], name: str) -> Array:
    return np.concatenate([part[name] for part in parts])
