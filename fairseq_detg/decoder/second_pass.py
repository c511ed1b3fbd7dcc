"""A beam search from left to right over the first pass's forest, for scorers of whole prefixes.

In the first pass such a scorer gives only estimates. Here it corrects them word by word. So every
prefix is ranked by the score of its best whole translation, and prefixes that have translated
different parts of the source can be compared.
"""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from fairseq_detg import _core
from fairseq_detg.storage import Array

_WAYS_PER_PREFIX = 16  # through the forest, that are followed to a next word


class PrefixReader(Protocol):
    """Scores the prefixes of one sentence. A result has a column for each of its values."""

    def score(self, extensions: _core.Extensions) -> Array:
        """How each extension changes the values. The first call extends the empty prefix."""

    def keep(self, chosen: Array) -> None:
        """These of the extensions are the prefixes that the next ones extend."""

    def word_scores(self, translation: _core.Translation) -> list[float]:
        """For the trace."""


def search_forest(
    forest: _core.Forest,
    reader: PrefixReader,
    weights: Mapping[int, float],
    beam: int,
    count: int,
    trace: bool,
) -> list[_core.Translation]:
    """Up to `count` translations with distinct words, best first.

    `weights` are those of the reader's values, by their places among all the system's.
    """
    finalists = count
    places, own_weights = list(weights), np.array(list(weights.values()))
    limit = (beam + finalists) * _WAYS_PER_PREFIX
    extensions, changes = forest.start(limit), np.zeros((1, len(places)))
    endings: list[tuple[float, int, Array]] = []
    last_words = np.zeros(1, np.int64)
    while True:
        changes = changes[extensions.parents] + reader.score(extensions)
        bonuses = changes @ own_weights
        scores, is_end = extensions.scores + bonuses, extensions.words == _core.END
        if is_end.any():
            endings += zip(scores[is_end], extensions.numbers[is_end], changes[is_end], strict=True)
            endings = sorted(endings, key=lambda ending: -ending[0])[:finalists]
        floor = endings[-1][0] if len(endings) == finalists else -np.inf
        (hopeful,) = np.nonzero(~is_end & (scores > floor))
        if not len(hopeful):
            break
        ranked = hopeful[np.argsort(-scores[hopeful], kind="stable")]
        chosen = ranked[_survivors(_states(extensions, last_words)[ranked], beam, finalists - 1)]
        reader.keep(chosen)
        changes, last_words = changes[chosen], extensions.words[chosen].astype(np.int64)
        extensions = forest.extend(extensions.numbers[chosen], bonuses[chosen], limit)

    translations = [forest.translation(number, trace) for _, number, _ in endings]
    for translation, (_, _, own) in zip(translations, endings, strict=True):
        if trace:
            translation.word_scores = reader.word_scores(translation)
        values = np.array(translation.values)
        values[places] += own
        translation.values = values.tolist()
        translation.score += own @ own_weights
    return sorted(translations, key=lambda translation: -translation.score)[:count]


def _states(extensions: _core.Extensions, last_words: Array) -> Array:
    """Prefixes mostly go on alike if they end in the same two words, with the same last link."""
    states: Array = last_words[extensions.parents] << 42 ^ extensions.links.astype(np.int64) << 21
    return states ^ extensions.words


def _survivors(states: Array, beam: int, variants: int) -> Array:
    """Flags the first prefix of each of the first `beam` states, and the first of the others.

    Those others differ from a better prefix further back. In a beam of their own they leave room
    for new choices, and new choices cannot push them out. So the finalists differ throughout.
    """
    leads = np.zeros(len(states), bool)
    leads[np.unique(states, return_index=True)[1]] = True
    return np.where(leads, leads.cumsum() <= beam, (~leads).cumsum() <= variants)
