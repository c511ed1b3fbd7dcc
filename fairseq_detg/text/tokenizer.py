"""Target text to words and back, by Moses's rules. Chinese and its like go by character."""

from collections.abc import Sequence
from functools import cache

import regex
from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

from fairseq_detg.text.languages import Language
from fairseq_detg.text.scripts import UNSPACED, WIDE_PUNCTUATION, clean, is_mostly

_CHARACTER = regex.compile(rf"((?=[{UNSPACED}{WIDE_PUNCTUATION}])\X)")
_NEEDLESS_SPACE = regex.compile(
    rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])| (?=[{WIDE_PUNCTUATION}])|(?<=[{WIDE_PUNCTUATION}]) "
)
_HANGUL = regex.compile(r"\p{Hangul}")

_tokenizer, _detokenizer = cache(MosesTokenizer), cache(MosesDetokenizer)


class Tokenizer:
    def __init__(self, language: str) -> None:
        self._code = Language.of(language).code
        self._normalizer = MosesPunctNormalizer(self._code)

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


class Detokenizer:
    def __init__(self, language: str) -> None:
        self._code = Language.of(language).code

    def __call__(self, words: Sequence[str]) -> str:
        detokenizer = _detokenizer(_rules_for("".join(words), self._code))
        return _NEEDLESS_SPACE.sub("", detokenizer.detokenize(words, unescape=False))


def _rules_for(text: str, code: str) -> str:
    """Moses's rules for any other language split Korean into syllables and drop its spaces."""
    is_korean = not text.isascii() and _HANGUL.search(text) and is_mostly(_HANGUL.pattern, [text])
    return "ko" if is_korean else code
