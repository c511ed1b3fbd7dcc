"""The parser for a language that has none."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from fairseq_detg.errors import DetgError
from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.parsing.base import Parser
from fairseq_detg.parsing.unsupervised.words import split_words, with_clitics_apart
from fairseq_detg.storage import ArrayFormat, StoredFile
from fairseq_detg.text.clitics import find_clitics
from fairseq_detg.text.folding import plain_apostrophes
from fairseq_detg.text.languages import Language
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.tree import ROOT, Tree
from fairseq_detg.text.truecasing import Truecaser
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary, pack_words, unpack_words

_FORMAT = ArrayFormat("word classes", 1)
_FUNCTION_WORDS = 100  # so many of the most frequent words are their own tags


class UnsupervisedParser(Parser):
    """Tags are word classes, and each word hangs on the punctuation mark that ends its clause.

    A known word takes its usual case, so that "The" and "the" share their rules.
    """

    learns = True
    finds_syntax = False

    @classmethod
    def check(cls, model: str, language: Language) -> None:
        if model:
            raise DetgError(f"the parser {cls.name} takes no model, so leave out ':{model}'")

    @classmethod
    def train(cls, lines: Sequence[str], model: str, language: Language, path: Path) -> None:
        from fairseq_detg.parsing.unsupervised.classes import learn_classes  # imports SciPy

        sentences = [[*map(sys.intern, split_words(line))] for line in lines]
        counts = Counter(chain.from_iterable(sentences))
        if not counts:
            raise DetgError("the training set has no source text to learn from")
        known = _known_forms(counts)
        text = [part for word in chain.from_iterable(sentences) for part in known[word]]
        sizes = [sum(len(known[word]) for word in sentence) for sentence in sentences]
        words = Vocabulary.of(Counter(text))
        classes = learn_classes(words.encode(text), np.cumsum([0, *sizes]))
        packed = pack_words(words.words)
        _FORMAT.save(path, {"words": packed, "counts": words.counts, "classes": classes})

    def load(self, file: StoredFile) -> None:
        arrays = _FORMAT.load(file)
        self._words = Vocabulary(unpack_words(arrays["words"]), arrays["counts"])
        self._classes = arrays["classes"].tolist()
        self._truecaser = Truecaser(self._words)
        self._analysed = lru_cache(CACHED_WORDS)(self._analyse)

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        return [self._tree(line) for line in lines]

    def _count(self, word: str) -> int:
        number = self._words.folded_id(word)
        return 0 if number == UNKNOWN else int(self._words.counts[number])

    def _tree(self, line: str) -> Tree:
        parts = [part for word in split_words(line) for part in self._analysed(word)]
        if not parts:
            return Tree.empty()
        written, words, upos, tags, relations = map(list, zip(*parts, strict=True))
        if written != words:
            line = _respelt(line, written, words)
        return Tree(words, upos, tags, _heads(upos), relations, line)

    def _analyse(self, whole: str) -> list[tuple[str, str, str, str, str]]:
        """Each part as it is written and as it is known, with its tags and its relation."""
        parts = []
        for written in with_clitics_apart(whole, self._count):
            word = written if written in self._words.ids else self._truecaser.as_usual(written)
            number = self._words.ids.get(word, UNKNOWN)
            word_class = "rare" if number == UNKNOWN else f"class{self._classes[number]}"
            is_function_word = 0 <= number < _FUNCTION_WORDS
            tag = word if is_function_word else word_class
            parts.append((written, word, _upos(word, is_function_word), tag, word_class))
        return parts


def _respelt(line: str, written: list[str], words: list[str]) -> str:
    text, end = [], 0
    for old, new in zip(written, words, strict=True):
        start = line.index(old, end)
        text += [line[end:start], new]
        end = start + len(old)
    return "".join(text)


def _known_forms(counts: Counter[str]) -> dict[str, list[str]]:
    """For each word of the text, the one or more words that it is to be in a tree."""
    case = LetterCase.of(list(counts))
    clitics = Counter(find_clitics({case.lower(plain_apostrophes(word)) for word in counts}))
    parts = {word: with_clitics_apart(word, lambda p: clitics[case.lower(p)]) for word in counts}
    part_counts = Counter[str]()
    for word, count in counts.items():
        part_counts.update(dict.fromkeys(parts[word], count))
    usual = Truecaser(Vocabulary.of(part_counts)).as_usual
    return {word: list(map(usual, own)) for word, own in parts.items()}


def _upos(word: str, is_function_word: bool) -> str:
    """Features ask only whether a word is punctuation or has content."""
    if not any(map(str.isalnum, word)):
        return "PUNCT"
    return "X" if is_function_word else "NOUN"


def _heads(upos: list[str]) -> list[int]:
    """So a swap stays within a clause, or else moves whole clauses."""
    heads = [ROOT] * len(upos)
    clause_end = last = len(upos) - 1
    for word in reversed(range(last)):
        if upos[word] == "PUNCT":
            heads[word], clause_end = last, word
        else:
            heads[word] = clause_end
    return heads
