"""Target text to words and back by Moses's rules, for systems that release 0.2.0 trained.

Chinese and its like go by character.
"""

from collections.abc import Sequence
from functools import cache

import regex
import sacremoses

from fairseq_detg.text.languages import Language
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.pieces import Piece
from fairseq_detg.text.scripts import UNSPACED, WIDE_PUNCTUATION, clean, is_mostly

_CHARACTER = regex.compile(rf"((?=[{UNSPACED}{WIDE_PUNCTUATION}])\X)")
_NEEDLESS_SPACE = regex.compile(
    rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])| (?=[{WIDE_PUNCTUATION}])|(?<=[{WIDE_PUNCTUATION}]) "
)
_HANGUL = regex.compile(r"\p{Hangul}")

_tokenizer, _detokenizer = cache(sacremoses.MosesTokenizer), cache(sacremoses.MosesDetokenizer)


class MosesTokenizer:
    def __init__(self, language: str) -> None:
        self._code = Language.of(language).code
        self.case = LetterCase()
        self._normalizer = sacremoses.MosesPunctNormalizer(self._code)

    def __call__(self, line: str) -> list[str]:
        return [word.lower() for word in self.cased(line)]

    def cased(self, line: str) -> list[str]:
        # The rules know only the plain space, so other kinds would change the result.
        normalized = self._normalizer.normalize(clean(line))
        tokenizer = _tokenizer(_rules_for(normalized, self._code))
        words: list[str] = []
        for index, part in enumerate(_CHARACTER.split(normalized)):
            if part:
                words += [part] if index % 2 else tokenizer.tokenize(part, escape=False)
        return words


class MosesSpacing:
    def __init__(self, language: str) -> None:
        self._code = Language.of(language).code

    def __call__(self, words: Sequence[str]) -> list[Piece]:
        detokenizer = _detokenizer(_rules_for("".join(words), self._code))
        line = _NEEDLESS_SPACE.sub("", detokenizer.detokenize(words, unescape=False))
        pieces, done = [], 0
        for word in words:
            start = end = done + line.startswith(" ", done)
            # Besides spaces, the rules change only @-@, which becomes a hyphen.
            letters = "-" if word == "@-@" and line[start] == "-" else word.replace(" ", "")
            if line.startswith(letters, start):
                end += len(letters)
            else:
                for letter in letters:
                    end = line.index(letter, end) + 1
            pieces.append(Piece(line[done:start], line[start:end]))
            done = end
        return pieces


def _rules_for(text: str, code: str) -> str:
    """Moses's rules for any other language split Korean into syllables and drop its spaces."""
    is_korean = not text.isascii() and _HANGUL.search(text) and is_mostly(_HANGUL.pattern, [text])
    return "ko" if is_korean else code
