"""How text from outside a system becomes words of its target vocabulary."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.marks import TargetMarks
from fairseq_detg.text.scripts import UNSPACED, is_mostly, western_punctuation
from fairseq_detg.text.tokenizer import Tokenizer
from fairseq_detg.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from fairseq_detg.text.moses import MosesTokenizer


class TargetText:
    """Each part is built when a line first needs it."""

    def __init__(self, target: Vocabulary, language: str, moses: bool) -> None:
        self._target, self._language, self._moses = target, language, moses
        self.case = LetterCase() if moses else LetterCase.of(target.words)
        self._westernizes = moses and not is_mostly(UNSPACED, target.words)

    @cached_property
    def tokenizer(self) -> "Tokenizer | MosesTokenizer":
        if not self._moses:
            return Tokenizer.like(self._target)
        from fairseq_detg.text.moses import MosesTokenizer  # slow to import

        return MosesTokenizer(self._language)

    def lower(self, words: Iterable[str]) -> list[str]:
        return list(map(self.case.lower, words))

    def copy(self, word: str) -> str:
        """A source word that no rule translates, with the target's punctuation."""
        return self.spell(word) if self._moses else self._marks(word)

    def spell(self, word: str) -> str:
        """A word of the vocabulary. Moses's rules write no Chinese punctuation in other scripts."""
        return western_punctuation(word) if self._westernizes and not word.isascii() else word

    @cached_property
    def _marks(self) -> TargetMarks:
        return TargetMarks(self._target)
