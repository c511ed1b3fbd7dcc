"""DETG's recurrent network, run once for each distinct prefix of the strings that it scores."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_detg.models.shortlist import BOUNDARY

PADDING = -1


class Predictions(NamedTuple):
    """The distinct pairs of a state and a next word, and which strings use which pairs."""

    states: Tensor
    words: Tensor
    used_pairs: Tensor
    using_strings: Tensor


class StringGenerator(nn.Module):
    def __init__(
        self, context_size: int, size: int, activation: Callable[[Tensor], Tensor]
    ) -> None:
        super().__init__()
        self.activation = activation
        self.from_context = nn.Linear(context_size, size)
        self.from_state = nn.Linear(size, size, bias=False)
        self.from_word = nn.Linear(size, size, bias=False)

    def forward(
        self, contexts: Tensor, owners: Tensor, strings: Tensor, embedding: nn.Embedding
    ) -> Predictions:
        """String i belongs to context owners[i]. It ends in BOUNDARY, followed by PADDING."""
        vocabulary = strings[strings != PADDING].unique()
        word_inputs = self.from_word(embedding(vocabulary))
        context_inputs = self.from_context(contexts)

        # One level of the prefix trie at a time. `nodes` has each live string's place in it.
        level = self.activation(context_inputs + word_inputs[BOUNDARY])
        level_owners = torch.arange(len(contexts), device=owners.device)
        live, nodes = torch.arange(len(strings), device=owners.device), owners
        levels, pair_count, base = [], 0, embedding.num_embeddings
        for column in strings.T:
            pairs, pair_of_string = (nodes * base + column[live]).unique(return_inverse=True)
            parents, words = pairs // base, pairs % base
            levels.append(
                (level.index_select(0, parents), words, pair_count + pair_of_string, live)
            )
            pair_count += len(pairs)

            goes_on = words != BOUNDARY
            still_live = goes_on[pair_of_string]
            if not still_live.any():
                break
            live, nodes = live[still_live], (goes_on.cumsum(0) - 1)[pair_of_string[still_live]]
            level_owners = level_owners[parents[goes_on]]
            distinct, parent_of_node = parents[goes_on].unique(return_inverse=True)
            level = self.activation(
                self.from_state(level.index_select(0, distinct)).index_select(0, parent_of_node)
                + context_inputs.index_select(0, level_owners)
                + word_inputs.index_select(0, torch.searchsorted(vocabulary, words[goes_on]))
            )
        return Predictions(*(torch.cat(parts) for parts in zip(*levels, strict=True)))
