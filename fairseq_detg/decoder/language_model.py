"""The compiled, memory-mapped form of an n-gram model."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from fairseq_detg import _core
from fairseq_detg.storage import Array, ArrayFormat, LazyArrays, StoredFile, verified
from fairseq_detg.text.vocabulary import pack_words, unpack_words

LM_FILE = "lm.bin"
# The first words of every model. Text that spells one of them holds an unknown word.
RESERVED = ("<unk>", "<s>", "</s>")
UNKNOWN, SENTENCE_START, SENTENCE_END = range(len(RESERVED))

_FORMAT = ArrayFormat("language model", 1)


class LanguageModel:
    def __init__(self, arrays: LazyArrays) -> None:
        self.arrays = arrays
        self.native = _core.NgramModel(arrays)

    @classmethod
    def compile(cls, ngrams: _core.NgramList) -> "LanguageModel":
        return cls({**ngrams.compile(), "vocabulary": pack_words(ngrams.vocabulary)})

    @classmethod
    def load(cls, source: Path | StoredFile) -> "LanguageModel":
        return cls(_FORMAT.load_lazily(source))

    def save(self, path: Path) -> None:
        _FORMAT.save(path, {name: verified(array) for name, array in self.arrays.items()})

    @cached_property
    def _ids(self) -> dict[str, int]:
        words = unpack_words(verified(self.arrays["vocabulary"]))
        return {word: index for index, word in enumerate(words) if index >= len(RESERVED)}

    def encode(self, words: Iterable[str]) -> Array:
        return np.array([self._ids.get(word, UNKNOWN) for word in words], np.int32)

    def word_scores(self, sentence: Sequence[str]) -> list[float]:
        """log10 probabilities of the words and the end of the sentence."""
        piece = self.native.sentence_start()
        words = [*self.encode(sentence).tolist(), SENTENCE_END]
        return [self.native.append_word(piece, word) for word in words]

    def perplexity(self, sentences: Iterable[Sequence[str]]) -> tuple[float, float]:
        """With unknown words, and without."""
        scores, known = [], []
        for sentence in sentences:
            scores += self.word_scores(sentence)
            known += [*(self.encode(sentence) != UNKNOWN), True]
        return float(10 ** -np.mean(scores)), float(10 ** -np.mean(scores, where=known))
