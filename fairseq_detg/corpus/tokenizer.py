"""Target text to lower-cased words and back, by Moses's rules."""

from collections.abc import Sequence

from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer


class Tokenizer:
    def __init__(self, language: str) -> None:
        self._normalizer = MosesPunctNormalizer(language)
        self._tokenizer = MosesTokenizer(language)

    def __call__(self, line: str) -> list[str]:
        # The rules know only the plain space, so other kinds would change the result.
        normalized = self._normalizer.normalize(" ".join(line.split()))
        return [word.lower() for word in self._tokenizer.tokenize(normalized, escape=False)]


class Detokenizer:
    def __init__(self, language: str) -> None:
        self._detokenizer = MosesDetokenizer(language)

    def __call__(self, words: Sequence[str]) -> str:
        return str(self._detokenizer.detokenize(words, unescape=False))
