"""Finds where a negator is rightly translated by none: 不 错 as "good", or 是 不 是."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from fairseq_detg.text.negation import ANY, contexts, is_repeated
from fairseq_detg.text.vocabulary import Vocabularies
from fairseq_detg.training.negation.sides import Side

_MIN_IDIOM_COUNT, _MIN_IDIOM_SHARE = 4, 0.85  # of translations without a negator
_MIN_COUNT, _MIN_SHARE = 2, 0.1  # of a phrase's translations that have the target word
_MIN_OWN_SHARE = 0.005  # of the target word's uses that translate the phrase
_MIN_PLAIN_SHARE = 0.03  # of a word's uses with no negation, for a link to count as a translation


class Paraphrases:
    def __init__(self, source: Side, target: Side, vocabularies: Vocabularies) -> None:
        self._source, self._target, self._known = source, target, vocabularies
        self._seen: Counter[tuple[int, int, int]] = Counter()
        self._affirmed: Counter[tuple[int, int, int]] = Counter()
        self._written: Counter[tuple[int, int, int, int]] = Counter()
        self._repeats: Counter[int] = Counter()  # affirmed ones, less negated ones
        negated = target.negations() > 0
        for at in np.flatnonzero(source.negators[source.words]).tolist():
            self._add(at, bool(negated[source.sentences[at]]))

    def questioning(self) -> list[int]:
        return sorted(word for word, surplus in self._repeats.items() if surplus > 0)

    def rows(self) -> Iterator[tuple[int, int, int, int]]:
        for context, count in self._affirmed.items():
            # With one neighbour, the negation may live on in a word on the other side.
            is_usual = count >= max(_MIN_IDIOM_COUNT, _MIN_IDIOM_SHARE * self._seen[context])
            if is_usual and ANY not in context:
                yield *context, ANY
        # A translation of the neighbour alone would be the phrase with its negator dropped.
        source, target, size = self._source, self._target, len(self._known.target)
        plain = (source.negations() == 0)[source.sentences]
        chosen, plain_counts = plain[source.links], source.count(plain)
        pairs = source.words[source.links[chosen]].astype(np.int64) * size
        pairs = np.sort(pairs + target.words[target.links[chosen]])

        def translates(neighbour: int, word: int) -> bool:
            first, end = np.searchsorted(pairs, [neighbour * size + word + k for k in (0, 1)])
            return bool(end - first > _MIN_PLAIN_SHARE * plain_counts[neighbour])

        for (before, negator, after, word), count in self._written.items():
            if (
                count >= max(_MIN_COUNT, _MIN_SHARE * self._seen[before, negator, after])
                and count >= _MIN_OWN_SHARE * self._known.target.counts[word]
                and not any(translates(each, word) for each in {before, after} - {ANY})
            ):
                yield before, negator, after, word

    def _add(self, at: int, is_negated: bool) -> None:
        source, spelt = self._source, self._known.words.words
        start, end = source.offsets[source.sentences[at] :][:2].tolist()
        before, word, after = (
            int(source.words[k]) if start <= k < end else ANY for k in range(at - 1, at + 2)
        )
        if ANY not in (before, after) and is_repeated(spelt[before], spelt[word], spelt[after]):
            self._repeats[word] += -1 if is_negated else 1
            return
        for context in sorted(contexts(before, word, after)):
            self._seen[context] += 1
            if not is_negated:
                self._affirmed[context] += 1
                span = [at - (context[0] != ANY), at + 1 + (context[2] != ANY)]
                links = self._target.links[slice(*np.searchsorted(source.links, span))]
                written = np.unique(self._target.words[links]).tolist()
                self._written.update((*context, each) for each in written)
