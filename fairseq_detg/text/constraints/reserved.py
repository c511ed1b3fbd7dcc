"""Target words that no rule may invent: numbers, paired marks and the signs of placeholders."""

import re
from collections.abc import Iterable

import numpy as np

from fairseq_detg.storage import Array
from fairseq_detg.text.marks import unescape
from fairseq_detg.text.vocabulary import Vocabularies
from fairseq_detg.text.zones import has_paired_mark

# As `Reservation` in csrc/search/sentence.h has them.
_NEEDS_LINK, _NEEDS_CONSTRAINT = 1, 2

_NUMERIC = re.compile(r"^[^\w,]*\d|^[%$]$")  # mp3 and its like are names
_PLACEHOLDER = re.compile(r"[{}]|^%[\d$.]*[a-z]|://")
_MAY_BE_RESERVED = re.compile(r"[^\w.'-]|\d")  # a quick test that most compounds fail
_PRINTF = re.compile(r"%[\d$.]*[sd]\b")


def reserve_words(vocabularies: Vocabularies, number_words: Iterable[str]) -> Array:
    """For each target word, what a rule needs to write it."""
    target = vocabularies.target
    levels = np.zeros(len(target), np.uint8)
    levels[[target.ids[word] for word in number_words if word in target.ids]] = _NEEDS_LINK
    for number, word in target.non_words:
        if _MAY_BE_RESERVED.search(word):
            is_fixed = _PLACEHOLDER.search(word) or has_paired_mark(unescape(word))
            levels[number] = _NEEDS_CONSTRAINT if is_fixed else bool(_NUMERIC.search(word))
    # In a corpus of program messages, a stray % would make a placeholder with the next word.
    if "%" in target.ids and any(_PRINTF.match(w) for _, w in vocabularies.words.non_words):
        levels[target.ids["%"]] = _NEEDS_CONSTRAINT
    return levels
