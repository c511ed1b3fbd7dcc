"""Runs the prefix scorer's export. The graphs take vectors, so the embeddings stay mapped files."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_detg.decoder.scorers.lexicon import FIRST_WORD, MARKER, OTHER, Lexicon, columns_of
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.scorers.prefix_inputs import PADDING, SIDES, Pairs
from fairseq_detg.decoder.scorers.shortlist import Shortlist
from fairseq_detg.decoder.scorers.units import SHARES, Units, word_count
from fairseq_detg.storage import Array, Arrays

_KEPT_VECTORS = 1 << 14


@dataclass(frozen=True)
class PrefixSettings:
    affixes: list[list[str]]  # for each side


def numbered(ids: Array, known: int) -> Array:
    """From a vocabulary's ids. Those from `known` on are a sentence's own, and go below PADDING."""
    return np.where(ids < known, ids + FIRST_WORD, PADDING - 1 - (ids - known))


class PrefixNetwork:
    """A `side` is 0 for the source language, and 1 for the target."""

    def __init__(self, network: Network, *shortlists: Shortlist) -> None:
        self._units = [*map(Units, shortlists, network.settings(PrefixSettings).affixes)]
        self._vectors = [network.tables[f"{side}_vectors"] for side in SIDES]
        self._known_units = [network.tables[f"{side}_units"] for side in SIDES]
        # Summing is slow, as fp16 is, so the vectors of frequent words are kept once they are used.
        self._frequent = [
            (np.zeros((_KEPT_VECTORS, table.shape[1]), np.float32), np.zeros(_KEPT_VECTORS, bool))
            for table in self._vectors
        ]
        self._own_units: list[Array] = []
        self._lexicon = Lexicon.among(network.tables)
        self._encode, self._decode, self._predict = map(
            network.graph, ("encode", "decode", "predict")
        )

    def with_words(self, *unknown: Sequence[str]) -> "PrefixNetwork":
        """For one sentence, whose own words on each side are these."""
        own = copy.copy(self)
        own._own_units = [*map(Units.of_unknown, self._units, unknown)]
        return own

    def embed(self, side: int, words: Array) -> Array:
        flat, (vectors, is_ready) = words.ravel(), self._frequent[side]
        is_frequent = (flat >= 0) & (flat < len(vectors))
        rows = flat * is_frequent
        if len(new := np.unique(rows[~is_ready[rows]])):
            vectors[new] = self._sum_units(side, new)
            is_ready[new] = True
        embedded: Array = vectors[rows]
        if not is_frequent.all():
            embedded[~is_frequent] = self._sum_units(side, flat[~is_frequent])
        return embedded.reshape(*words.shape, -1)

    def _sum_units(self, side: int, words: Array) -> Array:
        units = self._known_units[side][np.maximum(words, PADDING)]
        units[words < PADDING] = self._own_units[side][PADDING - 1 - words[words < PADDING]]
        vectors: Array = SHARES @ self._vectors[side][units].astype(np.float32)
        return vectors

    def encode(self, words: Array, tree: Arrays) -> Arrays:
        """The decoder's memory of a sentence. Its `columns` are the words to choose from."""
        inputs, size = np.r_[MARKER, words][None], word_count(self._known_units[1])
        columns, priors = self._lexicon.look_up(np.where(inputs < PADDING, OTHER, inputs), size)
        given = {"input_words": self.embed(0, inputs), "lengths": np.array([inputs.size])}
        return self._encode(given | tree) | {"columns": columns, "priors": priors}

    def decode(self, memory: Arrays, words: Array, history: Arrays) -> Arrays:
        """`words` are the vectors of the previous words."""
        if "cell" not in history:
            zeros = np.zeros((1, len(words), words.shape[2]), np.float32)
            history = {**history, "hidden": zeros, "cell": zeros}
        return self._decode({**memory, **history, "previous_words": words})

    def predict(
        self, memory: Arrays, decoded: Arrays | None, known: tuple[Array, Array] | None = None
    ) -> Array:
        """Next words' scores: for a result of `decode`, and then for states with their links."""
        guessed = [(decoded["states"], np.exp(decoded["next_links"]))] if decoded else []
        parts = guessed + ([known] if known else [])
        states, links = (np.concatenate(each, 1) for each in zip(*parts, strict=True))
        is_known = np.ones((states.shape[1], 1), np.float32)
        is_known[: decoded["states"].shape[1] if decoded else 0] = 0
        inputs = {**memory, "states": states, "links": links, "is_known": is_known}
        return self._predict(inputs)["scores"]

    def score(self, pair: Pairs, memory: Arrays) -> Array:
        """The log probability of each output word of the sentence that `memory` is for."""
        decoded = self.decode(memory, self.embed(1, pair.previous_words()), pair.history())
        (columns,) = columns_of(pair.outputs, memory["columns"])
        scores: Array = self.predict(memory, decoded)[0, np.arange(len(columns)), columns]
        return scores
