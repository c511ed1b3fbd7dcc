"""What happens to a word that no rule translates, in a system that has learnt nothing about it."""

from dataclasses import dataclass
from typing import Literal

from fairseq_detg.text.constraints.source import Place, Source
from fairseq_detg.text.constraints.splitting import split_unknown
from fairseq_detg.text.unknown.names import NAME_TAG
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary


@dataclass(frozen=True)
class Guess:
    text: str
    treatment: Literal["guessed", "transliterated"]


class Backoff:
    """This one leaves every word to be copied."""

    def parts(self, word: str, upos: str) -> list[Place]:
        """The places of the smaller words that stand in for it, or none if it stays whole."""
        return []

    def guess(self, word: str, upos: str) -> Guess | None:
        """What to write in place of a copy of the word, if anything is better."""
        return None

    def guesses(self, source: Source) -> dict[int, Guess]:
        """By the positions of the words. A word with a constraint needs none."""
        found = enumerate(map(self.guess, source.tree.words, source.tree.upos))
        return {at: guess for at, guess in found if guess and at not in source.constraints}


class SplittingBackoff(Backoff):
    def __init__(self, known: Vocabulary) -> None:
        self._known = known

    def parts(self, word: str, upos: str) -> list[Place]:
        # The parts of a name would come out as nonsense.
        if upos == NAME_TAG or self._known.nearest_id(word) != UNKNOWN:
            return []
        return split_unknown(word, self._known)
