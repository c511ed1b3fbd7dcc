"""The prefix scorer's part in the second pass over one sentence."""

from typing import NamedTuple

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.affiliations import affiliation_flags
from fairseq_detg.decoder.scorers.lexicon import FIRST_WORD, MARKER, OTHER
from fairseq_detg.decoder.scorers.prefix_inputs import Pairs, advance, shares
from fairseq_detg.decoder.scorers.prefix_network import PrefixNetwork, numbered
from fairseq_detg.storage import Array, Arrays


class Value(NamedTuple):
    weight: float  # where tuning starts
    estimate: tuple[float, float, float]  # see csrc/features/word_estimates.h
    ngram_share: float = 0  # see decoder/second_pass.py


# The estimates were fitted to the best scores that search finds. A link makes a word cheaper.
VALUES = {
    "word": Value(0.045, (0.7, 0.85, 0), 0.3),
    "linked_word": Value(0.015, (0.7, 1.4, 0), 0.3),
    "link": Value(0.002, (0, -1, 0)),
    "translation": Value(0.0, (1, 0, 0)),
    "others": Value(-0.08, (0, 0, 1)),
}
_WORD, _LINKED_WORD, _LINK = range(3)
_FORWARD = slice(3)
_SCALES, _OFFSETS = np.array([value.estimate[:2] for value in VALUES.values()]).T


class Encoded(NamedTuple):
    """What is computed once for a sentence, whatever the weights."""

    network: PrefixNetwork
    words: Array
    memory: Arrays
    translations: Array  # the table from which the first pass has its estimates


class NetworkReader:
    """Few extensions are kept, so they are ranked by what is quick to look up.

    That leaves out all links but the first, and the word's score given its links. Those that are
    kept get the rest one step late.
    """

    def __init__(self, encoded: Encoded, known: int) -> None:
        """Search numbers the sentence's copied words from `known` on."""
        network = self._network = encoded.network
        self._encoded, self._known = encoded, known
        self._vocabulary = encoded.memory["columns"][0]
        # These vectors are large, so they are looked up again and not kept for all of dev.
        self._memory = encoded.memory | {"vocabulary": network.embed(1, encoded.memory["columns"])}
        self._positions = np.arange(-1, len(encoded.words))  # the marker comes first

        self._unlinked = self._flags(np.zeros(1, np.int32))
        nothing = {"covered": self._unlinked[None], "last": np.zeros((1, 1), np.int64)}
        self._history = advance(nothing, np.zeros(1, np.int64), self._unlinked[None])
        start = self._memory["vocabulary"][:, [MARKER]]
        self._decoded = network.decode(self._memory, start, self._history)
        self._next_words = network.predict(self._memory, self._decoded)[0]
        self._late = np.zeros((1, len(VALUES)))

    def score(self, extensions: _core.Extensions) -> Array:
        self._extensions, parents, links = extensions, extensions.parents, extensions.links
        (ends,) = np.nonzero(extensions.words == _core.END)
        places = self._vocabulary.searchsorted(extensions.words + FIRST_WORD)
        is_listed = self._vocabulary.take(places, mode="clip") == extensions.words + FIRST_WORD
        columns = self._columns = np.where(is_listed, places, OTHER)
        columns[ends] = MARKER
        firsts = (links >> 8) + (links > 0)

        quick = self._quick = np.zeros((len(parents), len(VALUES)))
        quick[:, _WORD] = self._next_words[parents, columns]
        quick[:, _LINK] = self._decoded["next_links"][0, parents, firsts]
        estimates = _estimates(self._encoded.translations[firsts, columns])
        estimates[ends] = 0
        quick[:, _WORD] -= estimates[:, _WORD]
        quick[:, _LINK] -= estimates[:, _LINK]
        if len(ends):  # no step follows, so this cannot wait
            states = self._decoded["states"][:, parents[ends]]
            unlinked = shares(self._unlinked).repeat(len(ends), 0)[None]
            scores = self._network.predict(self._memory, None, (states, unlinked))
            quick[ends, _LINKED_WORD] = scores[0, :, MARKER]
        changes: Array = quick + self._late[parents]
        return changes

    def keep(self, chosen: Array) -> None:
        network, memory, before = self._network, self._memory, self._decoded
        parents, columns = self._extensions.parents[chosen], self._columns[chosen]
        words = memory["vocabulary"][0, columns]
        if (is_other := columns == OTHER).any():
            others = self._extensions.words[chosen[is_other]]
            words[is_other] = network.embed(1, numbered(others, self._known))
        flags = self._flags(self._extensions.links[chosen])
        self._history = advance(self._history, parents, flags[:, None])
        lstm = {name: before[f"next_{name}"][:, parents] for name in ("hidden", "cell")}
        self._decoded = network.decode(memory, words[:, None], self._history | lstm)
        links, count = self._history["previous_links"][:, 0], len(chosen)
        known = before["states"][:, parents], links[None]
        scores = network.predict(memory, self._decoded, known)[0]

        exact = np.zeros((count, len(VALUES)))
        exact[:, _WORD] = self._next_words[parents, columns]
        exact[:, _LINKED_WORD] = scores[np.arange(count, 2 * count), columns]
        exact[:, _LINK] = (before["next_links"][0, parents] * links).sum(1)
        exact[:, _FORWARD] -= _estimates(self._translation_scores(links, columns))[:, _FORWARD]
        self._next_words, self._late = scores[:count], exact - self._quick[chosen]

    def word_scores(self, translation: _core.Translation) -> list[float]:
        sources = self._encoded.words[None]
        targets = numbered(np.array([translation.words], np.int64), self._known)
        links = np.zeros((*targets.shape, sources.size), bool)
        starts, ends = np.array(translation.links, np.int64).reshape(-1, 2).T
        links[0, ends, starts] = True
        scores = self._network.score(Pairs.of(sources, targets, links), self._memory)
        return list(map(float, scores[:-1]))

    def _translation_scores(self, links: Array, columns: Array) -> Array:
        scores: Array = (links * self._encoded.translations[:, columns].T).sum(1)
        return scores

    def _flags(self, links: Array) -> Array:
        """From `Extensions.links`. A word without links is linked to the marker."""
        flags = affiliation_flags(links, self._positions)
        flags[:, 0] = links == 0
        return flags


def _estimates(translation_scores: Array) -> Array:
    """The values that the first pass gave each of these words."""
    estimates: Array = translation_scores[:, None] * _SCALES + _OFFSETS
    return estimates
