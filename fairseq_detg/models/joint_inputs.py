"""Turns source sentences into a joint model's tensors, for training and for decoding."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np
import torch
from torch import Tensor

from fairseq_detg.models.shortlist import BOUNDARY
from fairseq_detg.storage import Array, Arrays
from fairseq_detg.text.tree import ROOT

HISTORY = 3
TREE_COLUMNS = ("words", "heads", "tags", "relations")


class Sources(TypedDict):
    """Sentences, padded at the front to one width, and sets of affiliated words in them."""

    words: Tensor  # (sentences, width)
    heads: Tensor  # likewise: columns, or ROOT
    labels: Tensor  # (sentences, width, any number)
    lengths: Tensor
    tags: Tensor  # (affiliations, width): which words are in each set
    owners: Tensor  # the sentence of each set


def encode_sources(model: Any, trees: Sequence[Arrays], tags: Sequence[Array]) -> Sources:
    """For each sentence, `tags` has a row of booleans for each affiliation."""
    whole = {name: np.concatenate([tree[name] for tree in trees]) for name in TREE_COLUMNS}
    lengths, counts = np.array([len(tree["words"]) for tree in trees]), [len(own) for own in tags]
    width = lengths.max()
    is_word = np.arange(width) >= width - lengths[:, None]

    def padded(values: Array, filler: int) -> Tensor:
        rows = np.full((*is_word.shape, *values.shape[1:]), filler)
        rows[is_word] = values
        return torch.from_numpy(rows)

    padded_tags = np.zeros((sum(counts), width), bool)
    for own, end in zip(tags, np.cumsum(counts), strict=True):
        padded_tags[end - len(own) : end, width - own.shape[1] :] = own
    heads = np.where(
        whole["heads"] == ROOT, ROOT, whole["heads"] + (width - lengths).repeat(lengths)
    )
    return Sources(
        words=padded(model.source_words.encode(whole["words"]), BOUNDARY),
        heads=padded(heads, ROOT),
        labels=padded(model.labels(whole), 0),
        lengths=torch.from_numpy(lengths),
        tags=torch.from_numpy(padded_tags),
        owners=torch.from_numpy(np.repeat(np.arange(len(trees)), counts)),
    )
