"""Runs DETG before search, on every string that each word of each edge may turn into."""

from collections.abc import Sequence

import numpy as np
import torch

from fairseq_detg.models.detg import Detg
from fairseq_detg.models.edge_inputs import Forest
from fairseq_detg.parallel import batched
from fairseq_detg.storage import Array, Arrays

_EDGES_AT_ONCE = {"cpu": 64, "cuda": 1024}  # bounds memory, however long a sentence is


class DetgScorer:
    def __init__(self, model: Detg) -> None:
        self._device = model.fingerprint.device
        # Rounding depends on a matrix's shape, and output must not depend on the batch. A CPU is
        # as fast on one sentence at a time. A GPU is not, so it rounds far below the last digit
        # that is kept.
        self._model = model.float() if self._device.type == "cpu" else model.double()

    def annotate(self, sentences: Sequence[Arrays], strings: Sequence[Arrays]) -> list[Arrays]:
        if self._device.type != "cpu":
            return self.annotate_together(sentences, strings)
        torch.set_num_threads(1)  # the translator has a thread for each core that it may use
        pairs = zip(sentences, strings, strict=True)
        return [self.annotate_together([sentence], [own])[0] for sentence, own in pairs]

    def annotate_together(
        self, sentences: Sequence[Arrays], strings: Sequence[Arrays]
    ) -> list[Arrays]:
        offsets = np.cumsum([0, *(len(sentence["words"]) for sentence in sentences)])
        trees = {name: _joined(sentences, name) for name in ("words", "relations", "heads")}
        lengths = np.concatenate([np.diff(own["string_offsets"]) for own in strings])
        counts = [len(own["keys"]) for own in strings]
        table = {
            "positions": _joined(strings, "positions") + np.repeat(offsets[:-1], counts),
            "strings": _joined(strings, "strings"),
            "string_offsets": np.concatenate([[0], lengths.cumsum()]),
        }
        by_string, by_edge = self._losses(Forest({**trees, "source_offsets": offsets}), table)
        parts = zip(
            strings,
            np.split(by_string.astype(np.float32), np.cumsum(counts)[:-1]),
            np.split(by_edge.astype(np.float32), offsets[1:-1]),
            strict=True,
        )
        return [
            {
                "detg.keys": own["keys"],
                "detg.string_losses": string_losses,
                "detg.orientation_losses": edge_losses.ravel(),
            }
            for own, string_losses, edge_losses in parts
        ]

    @torch.inference_mode()
    def _losses(self, forest: Forest, table: Arrays) -> tuple[Array, Array]:
        model = self._model
        by_string = np.zeros(len(table["positions"]))
        by_edge = np.zeros((len(forest.words), 2, 2))
        answers = torch.tensor([False, True], device=self._device)
        for chunk in batched(forest.edges, _EDGES_AT_ONCE[self._device.type]):
            edges = np.array(chunk)
            inputs, rows = model.inputs.source_side(forest, edges), {}
            for part, words in (("head", forest.heads[edges]), ("dependent", edges)):
                owners, rows[part] = np.nonzero(words[:, None] == table["positions"])
                inputs[f"{part}_edges"] = torch.from_numpy(np.ascontiguousarray(owners))
                inputs[f"{part}_strings"] = model.inputs.strings(table, rows[part])
            output = model(**{name: tensor.to(self._device) for name, tensor in inputs.items()})
            np.add.at(by_string, rows["head"], output.head_losses.cpu().numpy())
            np.add.at(by_string, rows["dependent"], output.dependent_losses.cpu().numpy())
            side = model.hinge(output.side[:, None, None], answers[:, None])
            adjacency = model.hinge(output.adjacency[:, None, None], answers)
            by_edge[edges] = (side + adjacency).cpu().numpy()
        return by_string, by_edge


def _joined(parts: Sequence[Arrays], name: str) -> Array:
    return np.concatenate([part[name] for part in parts])
