"""A beam search from left to right over the first pass's forest, for scorers of whole prefixes.

In the first pass such a scorer gives only estimates. Here it corrects them word by word. So every
prefix is ranked by the score of its best whole translation, and prefixes that have translated
different parts of the source can be compared.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from fairseq_detg import _core
from fairseq_detg.storage import Array

_WAYS_PER_PREFIX = 32  # through the forest, that are followed to a next word
_HISTORY = _core.MAX_ORDER - 1  # words; no n-gram model looks further back


class PrefixReader(Protocol):
    """Scores the prefixes of one sentence."""

    def score(self, extensions: _core.Extensions) -> Array:
        """How each extension changes each value. The first call extends the empty prefix."""

    def keep(self, chosen: Array) -> None:
        """These of the extensions are the prefixes that the next ones extend."""

    def word_scores(self, translation: _core.Translation) -> list[float]:
        """For the trace."""


class SecondPass:
    """The n-gram model knows which words follow each other, so it is a part of the estimates.

    For that it gets more weight in the first pass, which this pass takes back word by word.
    """

    def __init__(
        self,
        features: Sequence[_core.Feature],
        weights: Sequence[float],
        estimated: Mapping[str, float],
    ) -> None:
        """`estimated` has the n-gram model's share in each of a reader's values, by name."""
        names = [name for feature in features for name, _ in feature.initial_weights()]
        self.first_weights = [*weights]
        self._places = [*map(names.index, estimated)]
        self._weights = np.take(self.first_weights, self._places)
        self._ngrams = next((f for f in features if isinstance(f, _core.LanguageModel)), None)
        self._lent = float(self._weights @ [*estimated.values()])
        if self._ngrams:
            self.first_weights[names.index("language_model")] += self._lent

    def search(
        self, forest: _core.Forest, reader: PrefixReader, beam: int, count: int, trace: bool
    ) -> list[_core.Translation]:
        """Up to `count` translations with distinct words, best first."""
        translations = []
        for score, number, changes in self._endings(forest, reader, max(beam, count), count):
            translation = forest.translation(number, trace)
            values = np.array(translation.values)
            values[self._places] += changes
            translation.values, translation.score = values.tolist(), score
            if trace:
                translation.word_scores = reader.word_scores(translation)
            translations.append(translation)
        return translations

    def _endings(
        self, forest: _core.Forest, reader: PrefixReader, beam: int, count: int
    ) -> list[tuple[float, int, Array]]:
        """Each has its score, its number in the forest, and the changes to the reader's values."""
        limit, variants = beam * _WAYS_PER_PREFIX, max(count - 1, beam // 2)
        extensions, endings = forest.start(limit), list[tuple[float, int, Array]]()
        changes, bonuses = np.zeros((1, len(self._places))), np.zeros(1)
        histories = np.zeros((1, 0), np.int32)
        while True:
            parents, words, step = extensions.parents, extensions.words, reader.score(extensions)
            changes, bonuses = changes[parents] + step, bonuses[parents] + step @ self._weights
            if self._ngrams:
                bonuses -= self._lent * self._ngrams.next_words(histories, parents, words)
            scores, is_end = extensions.scores + bonuses, words == _core.END
            if is_end.any():
                found = scores[is_end], extensions.numbers[is_end], changes[is_end]
                endings += zip(*found, strict=True)
                endings = sorted(endings, key=lambda ending: -ending[0])[:count]
            floor = endings[-1][0] if len(endings) == count else -np.inf
            (hopeful,) = np.nonzero(~is_end & (scores > floor))
            if not len(hopeful):
                return endings
            ranked = hopeful[np.argsort(-scores[hopeful], kind="stable")]
            chosen = ranked[_survivors(_states(extensions, histories)[ranked], beam, variants)]
            reader.keep(chosen)
            changes, bonuses = changes[chosen], bonuses[chosen]
            histories = np.column_stack([histories[parents[chosen], 1 - _HISTORY :], words[chosen]])
            extensions = forest.extend(extensions.numbers[chosen], bonuses, limit)


def _states(extensions: _core.Extensions, histories: Array) -> Array:
    """Prefixes mostly go on alike if they end in the same two words, with the same last link."""
    before = histories[:, -1:].sum(1, np.int64)[extensions.parents]
    states: Array = before << 42 ^ extensions.links.astype(np.int64) << 21 ^ extensions.words
    return states


def _survivors(states: Array, beam: int, variants: int) -> Array:
    """Flags the first prefix of each of the first `beam` states, and the first of the others.

    Those others differ from a better prefix further back. In a beam of their own they leave room
    for new choices, and new choices cannot push them out. So an n-best list differs throughout.
    """
    leads = np.zeros(len(states), bool)
    leads[np.unique(states, return_index=True)[1]] = True
    return np.where(leads, leads.cumsum() <= beam, (~leads).cumsum() <= variants)
