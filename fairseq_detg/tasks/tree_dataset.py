"""A set of trees for `fairseq-generate`, which prints through dictionaries."""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import Dictionary, FairseqDataset, data_utils
from torch import Tensor

from fairseq_detg.corpus.tree import Tree


class OpenDictionary(Dictionary):
    """Takes in every word it meets, so copied words print. A word `</s>` is just a word."""

    def __init__(self) -> None:
        super().__init__()
        self.indices.clear()

    def encode_words(self, words: Sequence[str]) -> Tensor:
        return torch.tensor([*map(self.add_symbol, words), self.eos()])


class TreeDataset(FairseqDataset):
    def __init__(
        self, trees: list[Tree], references: list[list[str]] | None, dictionary: OpenDictionary
    ) -> None:
        self.trees, self.padding = trees, dictionary.pad()
        # Encoded now, since a loader's worker process could not add to the dictionary.
        self.sources = [dictionary.encode_words(tree.words) for tree in trees]
        self.targets = [dictionary.encode_words(words) for words in references or []]

    def __len__(self) -> int:
        return len(self.trees)

    def __getitem__(self, index: int) -> int:
        return index

    def num_tokens(self, index: int) -> int:
        return len(self.sources[index])

    def collater(self, samples: list[int]) -> dict[str, Any]:
        if not samples:
            return {}

        def padded(rows: list[Tensor]) -> Any:
            return data_utils.collate_tokens([rows[index] for index in samples], self.padding)

        return {
            "id": torch.tensor(samples),
            "nsentences": len(samples),
            "net_input": {"src_tokens": padded(self.sources)},
            "target": padded(self.targets) if self.targets else None,
            "trees": [self.trees[index] for index in samples],
        }
