"""What the distilled parser sees of characters and of words. Stored models depend on all of it."""

import unicodedata
import zlib
from functools import lru_cache
from itertools import groupby

import numpy as np
import regex

from fairseq_detg import _core
from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.scripts import UNSPACED

# As `Characters` in csrc/parser/segmenter.h has them.
_LINE_END, _HARD_SPACE, _SOFT_SPACE = map(chr, range(3))
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_CATEGORIES = {"Lu": "A", "Lt": "A", "Ll": "a", "Nd": "0", "Pd": "-"}


class _Kinds(dict[int, str]):
    """A table for `str.translate`, which grows as characters turn up."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _UNSPACED.match(character):
            kind = "U" if unicodedata.numeric(character, None) is None else "V"
        else:
            category = unicodedata.category(character)
            kind = _CATEGORIES.get(category, category[0])
        self[code] = kind
        return kind


_KINDS = _Kinds({ord("\n"): _LINE_END, ord(" "): _HARD_SPACE})


def characters_of(text: str, joins_words: bool) -> _core.Characters:
    """With `joins_words`, a word may hold a space."""
    kinds = text.translate(_KINDS).replace(_HARD_SPACE, _SOFT_SPACE if joins_words else _HARD_SPACE)
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    return _core.Characters(codes, np.frombuffer(kinds.encode(), np.uint8))


@lru_cache(CACHED_WORDS)
def spelling_of(word: str) -> bytes:
    """A row of `SpeltSentences`, in csrc/parser/dependency_parser.h."""
    small, kinds = word.lower(), "".join(kind for kind, _ in groupby(word.translate(_KINDS)))
    shape = f"{kinds[:4]}{min(len(word), 5)}"
    parts = small, shape, small[:1], small[:2], small[-1:], small[-2:], small[-3:]
    return np.array([zlib.crc32(part.encode()) for part in parts], np.uint32).tobytes()


def spelt_sentences(spellings: bytes, sizes: list[int]) -> _core.SpeltSentences:
    rows = np.frombuffer(spellings, np.uint32).reshape(-1, len(spelling_of("")) // 4)
    return _core.SpeltSentences(rows, np.cumsum([0, *sizes]))
