"""p(word) = p(its class) * p(word | class): exact, at a hundredth of a flat softmax's cost."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F


class ClassSoftmax(nn.Module):
    """Classes are runs of words by frequency rank. With one class this is the flat softmax."""

    class_of_word: Tensor
    place_in_class: Tensor

    def __init__(self, size: int, words: int, classes: int) -> None:
        super().__init__()
        # Frequent words get small classes. Under Zipf's law, quadratic bounds cost the least.
        bounds = np.unique(np.ceil(np.linspace(0, 1, classes + 1) ** 2 * words).astype(np.int64))
        self.class_sizes = np.diff(bounds).tolist()
        class_of_word = np.repeat(np.arange(len(self.class_sizes)), self.class_sizes)
        place_in_class = np.arange(words) - bounds[class_of_word]
        self.register_buffer("class_of_word", torch.from_numpy(class_of_word), persistent=False)
        self.register_buffer("place_in_class", torch.from_numpy(place_in_class), persistent=False)
        self.class_layer = nn.Linear(size, len(self.class_sizes))
        self.word_bias = nn.Parameter(torch.zeros(words))

    def forward(self, states: Tensor, words: Tensor, embeddings: Tensor) -> Tensor:
        """The negative log probability of each word. `embeddings` are the output weights."""
        classes = self.class_of_word[words]
        losses = F.cross_entropy(self.class_layer(states).float(), classes, reduction="none")
        order = classes.argsort(stable=True)
        counts = torch.bincount(classes, minlength=len(self.class_sizes)).tolist()
        groups = zip(
            states.index_select(0, order).split(counts),
            self.place_in_class[words[order]].split(counts),
            embeddings.split(self.class_sizes),
            self.word_bias.split(self.class_sizes),
            strict=True,
        )
        within = [
            F.cross_entropy(F.linear(rows, weight, bias).float(), places, reduction="none")
            for rows, places, weight, bias in groups
            if len(places)
        ]
        return losses.index_add(0, order, torch.cat(within))
