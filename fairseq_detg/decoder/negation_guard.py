"""Tells search where a sentence is negated, and what may translate that."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import product

import numpy as np

from fairseq_detg import _core
from fairseq_detg.text.negation import (
    ANY,
    CARRIER_DISTANCES,
    END,
    MIDDLE,
    START,
    NegationModel,
    contexts,
    find_affix,
    is_repeated,
)
from fairseq_detg.text.scripts import UNSPACED, is_mostly
from fairseq_detg.text.unknown.backoff import Guess
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabularies, unpack_words


class NegationGuard:
    def __init__(self, model: NegationModel, vocabularies: Vocabularies) -> None:
        self._target = target = vocabularies.target

        def spelt(ids: list[int]) -> Guess:
            return Guess(" ".join(target.words[each] for each in ids if each != ANY), "guessed")

        self._fallbacks = {word: spelt(fallback) for word, *fallback in model.required.tolist()}
        self._carriers = {(row[0], row[1]): spelt(row[2:]) for row in model.carriers.tolist()}
        self._allowed = set(model.allowed.tolist())
        self._questioning = set(model.questioning.tolist())
        affixes = [(vocabularies.words.words[word], at) for word, at in model.affixes.tolist()]
        # A negator that the corpus lacks is written as its commonest one is.
        self._unseen = {
            w: spelt(model.required[0, 1:2].tolist()) for w in unpack_words(model.unseen)
        }
        unspaced = [word for word in self._unseen if is_mostly(UNSPACED, [word])]
        affixes += product(unspaced, (START, MIDDLE, END))
        self._affixes = sorted(affixes, key=lambda affix: -len(affix[0]))
        self._affix_letters = {affix[0] for affix, _ in affixes}
        self._paraphrases: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for *context, word in model.paraphrases.tolist():
            self._paraphrases[tuple(context)].append(word)
        self._negators = np.zeros(len(target), bool)
        self._negators[model.negators] = True
        self._negators_or_bound = self._negators.copy()
        self._negators_or_bound[model.bound] = True

    def __call__(
        self, words: Sequence[str], ids: Sequence[int], constrained: Collection[int]
    ) -> tuple[_core.Negations, dict[int, Guess]]:
        """Also gives, by position, what to write if no rule that keeps a negation is left."""
        required, allowed = np.zeros(len(ids), bool), np.zeros(len(ids), bool)
        negating = [at for at, w in enumerate(ids) if w in self._allowed and at not in constrained]
        # A constrained word is written as its constraint says, even if that negates.
        for at in (*negating, *constrained):
            allowed[at] = True
        fallbacks = {
            at: self._unseen[word]
            for at, number in enumerate(ids)
            if number == UNKNOWN and at not in constrained
            if (word := words[at].lower()) in self._unseen
        }
        paraphrases: list[tuple[int, int, int]] = []
        for at in negating:
            if ids[at] not in self._fallbacks:
                continue
            fallbacks[at] = self._fallbacks[ids[at]]
            if self._asks(words, ids, at):
                continue
            paraphrases += self._paraphrases_at(ids, at)
            near = (at + step for step in CARRIER_DISTANCES if 0 <= at + step < len(ids))
            free = (other for other in near if not required[other] and other not in constrained)
            carrier = next((other for other in free if (ids[at], ids[other]) in self._carriers), at)
            if carrier != at:
                fallbacks[carrier], allowed[at] = self._carriers[ids[at], ids[carrier]], False
            required[carrier] = allowed[carrier] = True
        negators = self._negators if negating or fallbacks else self._negators_or_bound
        return _core.Negations(required, allowed, negators, sorted(paraphrases)), fallbacks

    def find_inside(self, word: str) -> tuple[int, int] | None:
        """Where a negator is a part of the word, at a place at which it tends to negate."""
        for affix, place in () if self._affix_letters.isdisjoint(word) else self._affixes:
            if affix in word and (found := find_affix(word, affix)) and found[1] == place:
                return found[0], found[0] + len(affix)
        return None

    def is_negator(self, target_word: str) -> bool:
        number = self._target.ids.get(target_word.lower())
        return number is not None and bool(self._negators[number])

    def _asks(self, words: Sequence[str], ids: Sequence[int], at: int) -> bool:
        may_ask = 0 < at < len(words) - 1 and ids[at] in self._questioning
        return may_ask and is_repeated(*words[at - 1 : at + 2])

    def _paraphrases_at(self, ids: Sequence[int], at: int) -> Iterator[tuple[int, int, int]]:
        before, after = (ids[other] if 0 <= other < len(ids) else ANY for other in (at - 1, at + 1))
        for context in contexts(before, ids[at], after):
            first, end = at - (context[0] != ANY), at + 1 + (context[2] != ANY)
            yield from ((first, end, word) for word in self._paraphrases.get(context, ()))
