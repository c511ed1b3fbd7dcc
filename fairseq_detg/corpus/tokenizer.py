"""Target text to words and back, by Moses's rules. Chinese and its like go by character."""

from collections.abc import Sequence

import regex
from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

from fairseq_detg.corpus.scripts import UNSPACED, WIDE_PUNCTUATION, clean

_CHARACTER = regex.compile(rf"((?=[{UNSPACED}{WIDE_PUNCTUATION}])\X)")
_NEEDLESS_SPACE = regex.compile(
    rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])| (?=[{WIDE_PUNCTUATION}])|(?<=[{WIDE_PUNCTUATION}]) "
)


class Tokenizer:
    def __init__(self, language: str) -> None:
        self._normalizer = MosesPunctNormalizer(language)
        self._tokenizer = MosesTokenizer(language)

    def __call__(self, line: str) -> list[str]:
        return [word.lower() for word in self.cased(line)]

    def cased(self, line: str) -> list[str]:
        # The rules know only the plain space, so other kinds would change the result.
        normalized = self._normalizer.normalize(clean(line))
        words: list[str] = []
        for index, part in enumerate(_CHARACTER.split(normalized)):
            if part:
                words += [part] if index % 2 else self._tokenizer.tokenize(part, escape=False)
        return words


class Detokenizer:
    def __init__(self, language: str) -> None:
        self._detokenizer = MosesDetokenizer(language)

    def __call__(self, words: Sequence[str]) -> str:
        return _NEEDLESS_SPACE.sub("", self._detokenizer.detokenize(words, unescape=False))
