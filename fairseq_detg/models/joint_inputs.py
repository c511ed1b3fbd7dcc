"""Turns source sentences into a joint model's tensors, for training and for decoding."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor

from fairseq_detg.corpus.tree import ROOT
from fairseq_detg.models.scorer_model import BOUNDARY, Shortlist
from fairseq_detg.storage import Array

HISTORY = 3


class Sources(TypedDict):
    """Sentences, padded at the front to one width, and sets of affiliated words in them."""

    words: Tensor  # (sentences, width)
    heads: Tensor  # likewise: columns, or ROOT
    lengths: Tensor
    tags: Tensor  # (affiliations, width): which words are in each set
    owners: Tensor  # the sentence of each set


def encode_sources(
    shortlist: Shortlist, words: Sequence[Array], heads: Sequence[Array], tags: Sequence[Array]
) -> Sources:
    """For each sentence, `tags` has a row of booleans for each affiliation."""
    width, counts = max(map(len, words)), [len(own) for own in tags]
    padded_words = np.full((len(words), width), BOUNDARY)
    padded_heads = np.full((len(words), width), ROOT)
    padded_tags = np.zeros((sum(counts), width), bool)
    for row, end in enumerate(np.cumsum(counts)):
        start = width - len(words[row])
        padded_words[row, start:] = shortlist.encode(words[row])
        padded_heads[row, start:] = np.where(heads[row] == ROOT, ROOT, start + heads[row])
        padded_tags[end - counts[row] : end, start:] = tags[row]
    return Sources(
        words=torch.from_numpy(padded_words),
        heads=torch.from_numpy(padded_heads),
        lengths=torch.tensor([len(own) for own in words]),
        tags=torch.from_numpy(padded_tags),
        owners=torch.from_numpy(np.repeat(np.arange(len(words)), counts)),
    )
