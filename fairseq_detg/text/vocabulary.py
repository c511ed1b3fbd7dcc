"""Numbers for words, tags and relations."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import compress, count, pairwise, repeat
from operator import not_
from pathlib import Path

import numpy as np

from fairseq_detg.storage import ArrayFormat, ByteArray, Folder, Int32Array, Int64Array
from fairseq_detg.text.chinese_script import is_traditional
from fairseq_detg.text.folding import fold
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.scripts import narrow

UNKNOWN = -1

_FORMAT = ArrayFormat("vocabularies", 1)
# Counts include the starts of sentences, so a word in small letters is commoner than it seems.
_SMALL_LETTERS_WEIGHT = 3
_SAMPLE_SIZE = 2000
_CHINESE_WORD = re.compile("[\u4e00-\u9fff]+")


def pack_words(words: Iterable[str]) -> ByteArray:
    return np.frombuffer("".join(f"{word}\n" for word in words).encode(), np.uint8)


def unpack_words(packed: ByteArray) -> list[str]:
    return packed.tobytes().decode().split("\n")[:-1]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words are sorted by falling frequency, so that a neural model's vocabulary is a prefix."""

    words: list[str]
    counts: Int64Array

    @classmethod
    def of(cls, counts: Counter[str]) -> "Vocabulary":
        ranked = counts.most_common()
        return cls([word for word, _ in ranked], np.array([n for _, n in ranked], np.int64))

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    @cached_property
    def non_words(self) -> list[tuple[int, str]]:
        """Those that have anything but letters in them, with their ids."""
        return list(compress(enumerate(self.words), map(not_, map(str.isalpha, self.words))))

    def nearest_id(self, word: str) -> int:
        """The id of the word, or else of its form in another spelling."""
        if word in self.ids:
            return self.ids[word]
        forms = (narrow(word), word.lower(), word.capitalize())
        near = next((self.ids[form] for form in forms if form in self.ids), UNKNOWN)
        # Python's case pairs are wrong for Turkish, where they could find another word.
        is_sure = near != UNKNOWN and not self.letter_case.dotless
        return near if is_sure else self.folded_id(word)

    def folded_id(self, word: str) -> int:
        """Of the usual spelling among those that fold to the same form as this one."""
        key = fold(word, self.letter_case)
        return self._folded_ids.get(key, self.ids.get(key, UNKNOWN))

    def most_frequent(self) -> dict[str, int]:
        """Enough words, with their counts, to show how the corpus is written."""
        return dict(zip(self.words, self.counts[:_SAMPLE_SIZE].tolist(), strict=False))

    @cached_property
    def letter_case(self) -> LetterCase:
        return LetterCase.of(self.words)

    @cached_property
    def _folded_ids(self) -> dict[str, int]:
        """Words in simplified Chinese are left out, as they are folded already, and are many."""
        numbers = list(range(len(self)))
        if not is_traditional(self.most_frequent()):
            numbers = [k for k in numbers if not _CHINESE_WORD.fullmatch(self.words[k])]
        words = [self.words[k] for k in numbers]
        # One call for all words is many times quicker than one for each.
        keys = fold("\n".join(words), self.letter_case).split("\n")
        is_small = np.fromiter(map(str.islower, words), bool, len(words))
        weights = self.counts[numbers] * np.where(is_small, _SMALL_LETTERS_WEIGHT, 1)
        return {keys[k]: numbers[k] for k in np.argsort(-weights, kind="stable")[::-1].tolist()}

    def encode(self, words: Sequence[str]) -> Int32Array:
        return np.fromiter(map(self.ids.get, words, repeat(UNKNOWN)), np.int32, len(words))

    def decode_rows(self, ids: Int32Array, offsets: Int64Array) -> Iterator[list[str]]:
        """The words of each row. Row i is ids[offsets[i]:offsets[i + 1]]."""
        words = self.words
        for start, end in pairwise(offsets.tolist()):
            yield [words[index] for index in ids[start:end].tolist()]


@dataclass(frozen=True, eq=False)
class Vocabularies:
    words: Vocabulary
    tags: Vocabulary
    upos: Vocabulary
    relations: Vocabulary
    target: Vocabulary

    FILE = "vocabularies.bin"

    def save(self, folder: Path) -> None:
        arrays: dict[str, ByteArray | Int64Array] = {}
        for field in fields(self):
            vocabulary = getattr(self, field.name)
            arrays[field.name] = pack_words(vocabulary.words)
            arrays[f"{field.name}.counts"] = vocabulary.counts
        _FORMAT.save(folder / self.FILE, arrays)

    @classmethod
    def load(cls, folder: Folder) -> "Vocabularies":
        arrays = _FORMAT.load(folder / cls.FILE)
        names = (field.name for field in fields(cls))
        return cls(*(Vocabulary(unpack_words(arrays[n]), arrays[f"{n}.counts"]) for n in names))

    def fingerprint(self, with_tags: bool = False) -> bytes:
        """A hash of the vocabularies that neural models depend on."""
        used = (self.words, self.relations, self.target, *[self.tags] * with_tags)
        return hashlib.sha256(b"\0".join(pack_words(v.words).tobytes() for v in used)).digest()
