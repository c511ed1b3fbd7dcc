"""The compiled, memory-mapped form of an n-gram model."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path

import numpy as np

from fairseq_detg import _core
from fairseq_detg.storage import ArrayFormat, Int32Array, StoredFile, arrays_of, load_struct
from fairseq_detg.text.vocabulary import unpack_words

LM_FILE = "lm.bin"
# The first words of every model. If a text has one of them, it counts as unknown.
RESERVED = ("<unk>", "<s>", "</s>")
UNKNOWN, SENTENCE_START, SENTENCE_END = range(len(RESERVED))

_FORMAT = ArrayFormat("language model", 2)
_Tables = _core.NgramTables | _core.PackedNgrams
_STRUCTS: dict[int, type[_Tables]] = {1: _core.NgramTables, 2: _core.PackedNgrams}


class LanguageModel:
    def __init__(self, tables: _Tables) -> None:
        self._tables = tables
        self.native = _core.NgramModel(tables)

    @classmethod
    def compile(cls, ngrams: _core.NgramList) -> "LanguageModel":
        return cls(ngrams.compile())

    @classmethod
    def load(cls, source: Path | StoredFile) -> "LanguageModel":
        return cls(load_struct(_FORMAT, source, _STRUCTS))

    def save(self, path: Path) -> None:
        """Rounds the values of all but the unigrams to one byte each."""
        tables = self._tables
        packed = _core.PackedNgrams.of(tables) if isinstance(tables, _core.NgramTables) else tables
        _FORMAT.save(path, arrays_of(packed))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(zip(self._words(), count(len(RESERVED))))

    def _words(self) -> list[str]:
        return unpack_words(self._tables.vocabulary)[len(RESERVED) :]

    def encode(self, words: Iterable[str]) -> Int32Array:
        return np.array([self._ids.get(word, UNKNOWN) for word in words], np.int32)

    def encode_vocabulary(self, words: list[str]) -> Int32Array:
        """Like `encode`, but quick for the words that the model was told to number first."""
        if self._words()[: len(words)] != words:
            return self.encode(words)
        return np.arange(len(RESERVED), len(RESERVED) + len(words), dtype=np.int32)

    def word_scores(self, sentence: Sequence[str]) -> list[float]:
        """log10 probabilities of the words and the end of the sentence."""
        state = self.native.sentence_start()
        words = [*self.encode(sentence).tolist(), SENTENCE_END]
        return [self.native.append_word(state, word) for word in words]

    def perplexity(self, sentences: Iterable[Sequence[str]]) -> tuple[float, float]:
        """The perplexity of all words, and that of the known words alone."""
        scores, known = [], []
        for sentence in sentences:
            scores += self.word_scores(sentence)
            known += [*(self.encode(sentence) != UNKNOWN), True]
        return float(10 ** -np.mean(scores)), float(10 ** -np.mean(scores, where=known))
