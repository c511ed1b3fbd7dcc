"""DETG's recurrent network, run once for each distinct prefix of the strings that it scores."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from fairseq_detg.decoder.scorers.prefix_trie import distinct_words, trie_levels
from fairseq_detg.decoder.scorers.shortlist import BOUNDARY
from fairseq_detg.models.tracing import GraphSpec, as_tensors
from fairseq_detg.storage import Arrays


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
        device, rows = strings.device, strings.cpu().numpy()
        vocabulary = distinct_words(rows)
        embeddings = embedding(torch.as_tensor(vocabulary, device=device))
        values = self.start({"contexts": contexts, "embeddings": embeddings})
        levels = []
        for *arrays, step in trie_levels(owners.cpu().numpy(), rows, vocabulary):
            parents, words, live, arcs = (torch.as_tensor(a, device=device) for a in arrays)
            levels.append((values["states"].index_select(0, parents), words, arcs, live))
            if step:
                values["states"] = self.step({**values, **as_tensors(step, device)})["next_states"]
        return Predictions(*(torch.cat(parts) for parts in zip(*levels, strict=True)))

    def start(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """The state of each context's empty prefix, and the terms that every step needs."""
        word_terms = self.from_word(inputs["embeddings"])
        context_terms = self.from_context(inputs["contexts"])
        states = self.activation(context_terms + word_terms[BOUNDARY])
        return {"states": states, "context_terms": context_terms, "word_terms": word_terms}

    def step(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """The states of the prefixes that are one word longer."""
        recurrent = self.from_state(inputs["states"].index_select(0, inputs["extended"]))
        sums = (
            recurrent.index_select(0, inputs["parents"])
            + inputs["context_terms"].index_select(0, inputs["owners"])
            + inputs["word_terms"].index_select(0, inputs["words"])
        )
        return {"next_states": self.activation(sums)}

    def graphs(self) -> dict[str, GraphSpec]:
        random = np.random.default_rng(1)
        size, context_size = self.from_context.weight.shape

        def start_example(count: int) -> Arrays:
            return {
                "contexts": random.random((count, context_size), np.float32),
                "embeddings": random.random((count + 1, size), np.float32),
            }

        def step_example(count: int) -> Arrays:
            matrices = ("states", "context_terms", "word_terms")
            indices = ("extended", "parents", "owners", "words")
            return {
                **{name: random.random((count, size), np.float32) for name in matrices},
                **{name: random.integers(count, size=count + 1) for name in indices},
            }

        return {
            "start": GraphSpec(self.start, start_example),
            "step": GraphSpec(self.step, step_example),
        }
