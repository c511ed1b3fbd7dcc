"""Cuts target text into lower-cased words, in the way that a corpus or its vocabulary shows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from math import prod
from unicodedata import normalize

import regex

from fairseq_detg.text.clitics import find_clitics, split_clitics
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.marks import straighten, unescape, visible
from fairseq_detg.text.scripts import UNSPACED
from fairseq_detg.text.tokens import APOSTROPHES, split_tokens
from fairseq_detg.text.vocabulary import Vocabulary

_MIN_ABBREVIATION_COUNT = 2
_MAX_ABBREVIATION_LETTERS = 4
_MIN_DOTTED_SHARE = 0.75
_CACHED_CHUNKS = 1 << 17
_JOINERS = "'-·"
_WORD_WITH_MARKS = regex.compile(rf"[[\w{APOSTROPHES}.\-]--[{UNSPACED}]]+", regex.VERSION1)
_DICTIONARY_RUN = regex.compile(r"(\p{Line_Break=Complex_Context}+)")
_INITIALS = regex.compile(r"\pL(?:\.\pL)+")
_ENDS_SENTENCE = regex.compile(r"[^.]*\w\w\.")


class Tokenizer:
    """Starts from language-free tokens, and joins or splits them to fit the known words.

    Quotation marks and apostrophes become ASCII's, so that each has one set of rules. The spacing
    model restores the corpus's own.
    """

    def __init__(self, counts: Mapping[str, int], case: LetterCase, split_at: str = "") -> None:
        """`split_at` has the marks that are cut out of words, such as the hyphen."""
        self.case, self._total = case, sum(counts.values())
        self._counts: Counter[str] = Counter()
        self._spellings: dict[str, str] = {}  # of known words that we would spell otherwise
        self._beginnings: set[str] = set()  # of known words that are several tokens
        for word, count in counts.items():
            plain = word
            if not (word.isascii() and word.isalnum()):
                plain = straighten(unescape(word))
                self._beginnings.update(accumulate(_tokens(plain)[:-1]))
            if plain != word and plain not in self._counts:
                self._spellings[plain] = word
            self._counts[plain] += count
        self._separator = regex.compile(f"([{regex.escape(split_at)}])") if split_at else None
        # Most of a corpus is repeats of what stands between two spaces.
        self._words = lru_cache(_CACHED_CHUNKS)(self._lower_cased)

    @classmethod
    def learn(cls, lines: Sequence[str], case: LetterCase) -> "Tokenizer":
        """Finds the clitics and abbreviations of raw text."""
        chunks = Counter(chain.from_iterable(map(str.split, lines)))
        ends = Counter(chunk for line in lines for chunk in line.rsplit(None, 1)[-1:])
        words: Counter[str] = Counter()
        dotted: Counter[str] = Counter()  # before a full stop that may well be their own
        for chunk, count in chunks.items():
            tokens = _tokens(case.lower(straighten(visible(chunk))))
            for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
                words[token] += count
                if following == ".":
                    dotted[token] += count if _INITIALS.fullmatch(token) else count - ends[chunk]
        return cls({**find_clitics(words), **_abbreviations(words, dotted)}, case)

    @classmethod
    def like(cls, vocabulary: Vocabulary) -> "Tokenizer":
        """Cuts as the training words were cut, whether by `learn` or by another program."""
        counts = dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))
        plain = [straighten(unescape(word)) for word in counts if not word.isalnum()]
        inside_words = "".join(word for word in plain if any(map(str.isalpha, word)))
        split_at = "".join(mark for mark in _JOINERS if mark in plain and mark not in inside_words)
        return cls(counts, LetterCase.of(vocabulary.words), split_at)

    def __call__(self, line: str) -> list[str]:
        return [word for chunk in line.split() for word in self._words(chunk)]

    def cased(self, line: str) -> list[str]:
        return [word for chunk in line.split() for word in self._cut(chunk)]

    def _lower_cased(self, chunk: str) -> list[str]:
        return [*map(self.case.lower, self._cut(chunk))]

    def _cut(self, chunk: str) -> list[str]:
        tokens = self._joined(_tokens(straighten(visible(chunk))))
        words = chain.from_iterable(map(self._split, tokens))
        return [self._spellings.get(self.case.lower(word), word) for word in words]

    def _count(self, word: str) -> int:
        return self._counts[self.case.lower(word)]

    def _joined(self, tokens: list[str]) -> Iterator[str]:
        """The longest known words, if they are likelier than their parts: "mr." but not "it."."""
        start = 0
        while start < len(tokens):
            end = stop = start + 1
            word = tokens[start]
            while stop < len(tokens) and self.case.lower(word) in self._beginnings:
                word += tokens[stop]
                stop += 1
                chance = prod(self._count(part) / self._total for part in tokens[start:stop])
                if self._count(word) > self._total * chance:
                    end = stop
            yield "".join(tokens[start:end])
            start = end

    def _split(self, word: str) -> list[str]:
        if word.isalnum() or self._count(word):
            return [word]
        parts = split_clitics(word, self._count)
        if not self._separator:
            return parts
        cut = ([part] if self._count(part) else self._separator.split(part) for part in parts)
        return [*filter(None, chain.from_iterable(cut))]


def _tokens(text: str) -> list[str]:
    """Thai and its neighbours go by dictionary words, since a single letter there means nothing."""
    first, *rest = _DICTIONARY_RUN.split(text)
    tokens = split_tokens(first)
    for run, other in zip(rest[::2], rest[1::2], strict=True):
        from icu4py.breakers import WordBreaker  # most systems never need it

        tokens += [*WordBreaker(run, "und"), *split_tokens(other)]
    return tokens


def is_tokenized(line: str) -> bool:
    """Whether no punctuation touches a word, apart from what clitics and abbreviations have."""
    chunks = line.split()
    if chunks and _ENDS_SENTENCE.fullmatch(chunks[-1]):
        return False
    return all(_WORD_WITH_MARKS.fullmatch(c) or len(split_tokens(c)) == 1 for c in chunks)


def _abbreviations(words: Mapping[str, int], dotted: Mapping[str, int]) -> dict[str, int]:
    """Short words that mostly have a full stop after them, and the line goes on."""
    return {
        f"{word}.": count
        for word, count in dotted.items()
        if count >= _MIN_ABBREVIATION_COUNT
        and word[0].isalpha()
        and max(map(len, normalize("NFD", word).split("."))) <= _MAX_ABBREVIATION_LETTERS
        and ("." in word or count >= _MIN_DOTTED_SHARE * words[word])
    }
