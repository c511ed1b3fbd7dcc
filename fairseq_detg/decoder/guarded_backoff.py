"""Keeps a negator or a bracket that is stuck in a word from being lost with that word."""

from functools import lru_cache

from fairseq_detg.decoder.negation_guard import NegationGuard
from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.constraints.source import Place
from fairseq_detg.text.unknown.backoff import Backoff, Guess
from fairseq_detg.text.unknown.names import NAME_TAG
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary
from fairseq_detg.text.zones import find_stuck_mark


class GuardedBackoff(Backoff):
    """Cuts those out as words of their own, and leaves the rest to another backoff."""

    def __init__(self, backoff: Backoff, negation: NegationGuard, known: Vocabulary) -> None:
        self._backoff, self._negation, self._known = backoff, negation, known
        self.guess = lru_cache(CACHED_WORDS)(self._guess)  # type: ignore[method-assign]
        self._find_negator = lru_cache(CACHED_WORDS)(negation.find_inside)

    def parts(self, word: str, upos: str) -> list[Place]:
        if not (kept := find_stuck_mark(word) or self._negator(word, upos)):
            return self._backoff.parts(word, upos)
        places = [kept]
        for start, end in ((0, kept[0]), (kept[1], len(word))):
            if start < end:
                parts = self.parts(word[start:end], upos) or [(0, end - start)]
                places += [(start + first, start + stop) for first, stop in parts]
        return sorted(places)

    def better_cut(self, word: str, following: str) -> int | None:
        """A parser may hide a negator by cutting 不 过敏, "not allergic", as 不过 敏."""
        place = self._find_negator(word)
        if (
            place
            and not place[0]
            and self._count(word[place[1] :] + following) > self._count(following)
        ):
            return place[1]
        return None

    def _guess(self, word: str, upos: str) -> Guess | None:
        guess = self._backoff.guess(word, upos)
        return None if guess and self._negation.is_negator(guess.text) else guess

    def _negator(self, word: str, upos: str) -> Place | None:
        if not (place := self._find_negator(word)):
            return None
        # A word of the corpus may have no translation there.
        if self._count(word) and not self._backoff.guess(word, upos):
            return None
        before, after = word[: place[0]], word[place[1] :]
        if len(after) > 1 and self._count(after):
            return place
        # A name such as 无锡 denies nothing, unless the parser has stuck other words to it.
        if upos == NAME_TAG and not (len(before) > 1 and self._count(before)):
            return None
        # Known words may spell it better, as 只 and 不过 do, and then keep their own negations.
        parts = [word[start:end] for start, end in self._backoff.parts(word, upos)]
        return None if parts and all(map(self._count, parts)) else place

    def _count(self, word: str) -> int:
        number = self._known.nearest_id(word)
        return 0 if number == UNKNOWN else int(self._known.counts[number])
