"""p(word) = p(its class) * p(word | class): exact, at a hundredth of a flat softmax's cost."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fairseq_detg.models.tracing import GraphSpec
from fairseq_detg.storage import Arrays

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
        losses = self._class_losses(states, self.class_of_word[words])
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

    def graphs(self) -> dict[str, GraphSpec]:
        """The two factors. The scorer groups words by class, and gives each group its weights."""
        random, size = np.random.default_rng(1), self.class_layer.in_features

        def of_class(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
            return {"losses": self._class_losses(inputs["states"], inputs["classes"])}

        def of_word(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
            chosen, log_z = _softmax(*(inputs[n] for n in ("states", "places", "weight", "bias")))
            return {"losses": log_z - chosen[:, 0]}

        def example(count: int) -> Arrays:
            return {
                "states": random.random((count, size), np.float32),
                "classes": random.integers(len(self.class_sizes), size=count),
                "places": random.integers(count + 1, size=(count, 1)),
                "weight": random.random((count + 1, size), np.float32) - 0.5,
                "bias": random.random(count + 1, np.float32),
            }

        return {"class": GraphSpec(of_class, example), "word": GraphSpec(of_word, example)}

    def _class_losses(self, states: Tensor, classes: Tensor) -> Tensor:
        return F.cross_entropy(self.class_layer(states).float(), classes, reduction="none")

    def _within_class(
        self, states: Tensor, words: Tensor, embeddings: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each word's loss within its class, and the log normaliser of that class."""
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
        chosen, normalizers = zip(*(_softmax(*g) for g in groups if len(g[0])), strict=True)
        unsort = order.argsort()
        log_z = torch.cat(normalizers).index_select(0, unsort)
        return log_z - torch.cat(chosen)[:, 0].index_select(0, unsort), log_z


def _softmax(states: Tensor, places: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """Within one class: the logits of the words at these places, and the log normalisers."""
    logits = F.linear(states, weight, bias).float()
    return logits.gather(1, places), logits.logsumexp(1)
