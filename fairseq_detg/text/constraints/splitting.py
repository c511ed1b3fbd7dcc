"""Splits an unknown word into known ones, such as a compound, or two words that a parser fused."""

import math
from itertools import combinations, pairwise

import regex

from fairseq_detg.text.scripts import UNSPACED
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary

_MAX_PARTS, _MAX_CHARACTERS = 3, 40
_MIN_COUNT = 3  # a rarer word's rules are too poor to be worth it
_PART = regex.compile(rf"[{UNSPACED}]+|\p{{L}}{{4,}}")


def split_unknown(word: str, known: Vocabulary) -> list[tuple[int, int]]:
    """The places of the parts in the word: the fewest, then the most frequent. None if it can't."""

    def log_count(start: int, end: int) -> float:
        part = word[start:end]
        number = known.nearest_id(part)
        is_usable = (
            number != UNKNOWN and known.counts[number] >= _MIN_COUNT and _PART.fullmatch(part)
        )
        return math.log(known.counts[number]) if is_usable else -math.inf

    for cuts in range(1, _MAX_PARTS) if len(word) <= _MAX_CHARACTERS else ():
        splits = [
            [*pairwise((0, *at, len(word)))] for at in combinations(range(1, len(word)), cuts)
        ]
        scored = [(sum(log_count(*place) for place in split), split) for split in splits]
        score, best = max(scored, default=(-math.inf, []))
        if score > -math.inf:
            return best
    return []
