"""Predicts which pairs of source words change places, from an encoder's states."""

import torch
from torch import Tensor, nn

_ORDER_SIZE = 64
_DISTANCES = 12  # longer ones count as the last of these


class WordPairOrder:
    """A base class and not a layer, so that the BiLSTM's checkpoints keep their names."""

    def add_order_layers(self, context_size: int) -> None:
        self.order_from_words = nn.Linear(context_size, 2 * _ORDER_SIZE, bias=False)
        self.order_from_kind = nn.Embedding(4 * _DISTANCES, _ORDER_SIZE)
        self.order_output = nn.Linear(_ORDER_SIZE, 1)
        with torch.no_grad():
            self.order_from_kind.weight *= 0.2

    def pair_odds(
        self, contexts: Tensor, heads: Tensor, starts: Tensor, pairs: dict[str, Tensor]
    ) -> Tensor:
        """The log odds that the two words of each pair change places.

        `contexts` has a row for each item of `heads`. A pair's sentence begins at its `starts`.
        """
        lefts, rights = starts + pairs["lefts"], starts + pairs["rights"]
        left_is_head = heads.flatten()[rights] == lefts % heads.shape[1]
        kinds = torch.where(left_is_head, 3, pairs["kinds"])
        distances = (rights - lefts - 1).clamp(max=_DISTANCES - 1)
        as_left, as_right = self.order_from_words(contexts).chunk(2, 1)
        hidden = as_left.index_select(0, lefts) + as_right.index_select(0, rights)
        hidden = hidden + self.order_from_kind(kinds * _DISTANCES + distances)
        odds: Tensor = self.order_output(hidden.relu())[:, 0].float()
        return odds
