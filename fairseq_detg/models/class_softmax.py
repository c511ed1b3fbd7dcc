"""p(word) = p(its class) * p(word | class): exact, at a hundredth of a flat softmax's cost."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

_RIVALS = 8


class ClassSoftmax(nn.Module):
    """Classes are runs of words by frequency rank. With one class this is the flat softmax."""

    class_of_word: Tensor
    place_in_class: Tensor
    first_word: Tensor

    def __init__(self, size: int, words: int, classes: int) -> None:
        super().__init__()
        # Frequent words get small classes. Under Zipf's law, quadratic bounds cost the least.
        bounds = np.unique(np.ceil(np.linspace(0, 1, classes + 1) ** 2 * words).astype(np.int64))
        self.class_sizes = np.diff(bounds).tolist()
        class_of_word = np.repeat(np.arange(len(self.class_sizes)), self.class_sizes)
        place_in_class = np.arange(words) - bounds[class_of_word]
        self.register_buffer("class_of_word", torch.from_numpy(class_of_word), persistent=False)
        self.register_buffer("place_in_class", torch.from_numpy(place_in_class), persistent=False)
        self.register_buffer("first_word", torch.from_numpy(bounds[:-1]), persistent=False)
        self.class_layer = nn.Linear(size, len(self.class_sizes))
        self.word_bias = nn.Parameter(torch.zeros(words))

    def forward(self, states: Tensor, words: Tensor, embeddings: Tensor) -> Tensor:
        """The negative log probability of each word. `embeddings` are the output weights."""
        logits = self.class_layer(states).float()
        losses = F.cross_entropy(logits, self.class_of_word[words], reduction="none")
        return losses + self._within_class(states, words, embeddings)[0]

    def with_normalizers(
        self, states: Tensor, words: Tensor, embeddings: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The losses, and the log normalisers that must be 0 for `flat` to need none.

        Those are the classes', the right class's, and that of one of the likeliest classes, in
        which the right word's rivals are.
        """
        logits = self.class_layer(states).float()
        if len(self.class_sizes) == 1:
            within, normalizers = self._within_class(states, words, embeddings)
            return within, normalizers + logits[:, 0]
        losses = F.cross_entropy(logits, self.class_of_word[words], reduction="none")
        likeliest = logits.topk(min(_RIVALS, len(self.class_sizes))).indices
        rivals = likeliest.gather(1, words[:, None] % likeliest.shape[1])[:, 0]
        both = torch.cat([words, self.first_word[rivals]])
        within, normalizers = self._within_class(states.repeat(2, 1), both, embeddings)
        return losses + within[: len(words)], torch.cat([logits.logsumexp(1), normalizers])

    def flat(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """The weights and biases of one layer that gives a class's logit plus its word's."""
        weight = self.class_layer.weight[self.class_of_word] + embeddings
        return weight, self.class_layer.bias[self.class_of_word] + self.word_bias

    def _within_class(
        self, states: Tensor, words: Tensor, embeddings: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Losses and log normalisers."""
        classes = self.class_of_word[words]
        order = classes.argsort(stable=True)
        counts = torch.bincount(classes, minlength=len(self.class_sizes)).tolist()
        groups = zip(
            states.index_select(0, order).split(counts),
            self.place_in_class[words[order], None].split(counts),
            embeddings.split(self.class_sizes),
            self.word_bias.split(self.class_sizes),
            strict=True,
        )
        chosen, normalizers = [], []
        for rows, places, weight, bias in groups:
            if len(places):
                logits = F.linear(rows, weight, bias).float()
                chosen.append(logits.gather(1, places))
                normalizers.append(logits.logsumexp(1))
        unsort = order.argsort()
        log_z = torch.cat(normalizers).index_select(0, unsort)
        return log_z - torch.cat(chosen)[:, 0].index_select(0, unsort), log_z
