"""A set of trees for `fairseq-generate`, which prints through dictionaries."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary, data_utils
from torch import Tensor

from fairseq_detg.storage import Array
from fairseq_detg.tasks.index_dataset import IndexDataset
from fairseq_detg.text.tree import Tree


class OpenDictionary(Dictionary):
    """Takes in every word it meets, so copied words print. A word `</s>` is just a word."""

    def __init__(self) -> None:
        super().__init__()
        self.indices.clear()

    def encode_words(self, words: Sequence[str]) -> Tensor:
        return torch.tensor([*map(self.add_symbol, words), self.eos()])


class TreeDataset(IndexDataset):
    def __init__(
        self,
        trees: list[Tree],
        references: list[list[str]] | None,
        dictionary: OpenDictionary,
        shard: range | None = None,
    ) -> None:
        super().__init__(np.array([len(tree) + 1 for tree in trees], np.int64))
        self.trees, self.padding = trees, dictionary.pad()
        self.shard = range(len(trees)) if shard is None else shard
        # Encoded now, since a loader's worker process could not add to the dictionary.
        self.sources = [dictionary.encode_words(tree.words) for tree in trees]
        self.targets = [dictionary.encode_words(words) for words in references or []]

    def ordered_indices(self) -> Array:
        return np.array(self.shard, np.int64)

    def gather(self, samples: list[int]) -> dict[str, Any]:

        def padded(rows: list[Tensor]) -> Any:
            return data_utils.collate_tokens([rows[index] for index in samples], self.padding)

        return {
            "id": torch.tensor(samples),
            "nsentences": len(samples),
            "net_input": {
                "src_tokens": padded(self.sources),
                # fairseq-interactive hands on only this and the tokens, and reads nothing from it.
                "src_lengths": torch.tensor(samples),
            },
            "target": padded(self.targets) if self.targets else None,
            "trees": [self.trees[index] for index in samples],
        }
