"""Splits an unknown word into known ones, such as a compound, or two words that a parser fused."""

import math
from collections.abc import Callable
from itertools import combinations, pairwise

import regex

from fairseq_detg.text.scripts import UNSPACED
from fairseq_detg.text.tokens import token_spans
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabulary

_MAX_PARTS, _MAX_CHARACTERS = 3, 40
_MIN_COUNT = 3  # a rarer word's rules are too poor to be worth it
_PART = regex.compile(rf"[{UNSPACED}]+|\p{{L}}{{4,}}")

# A known word costs 1. With these costs, two known characters are split, while a known and an
# unknown one stay together and are guessed at as one word.
_RUN_COST, _CHARACTER_COST, _FREQUENCY_WEIGHT = 0.5, 0.8, 0.01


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


def split_around_known(word: str, count: Callable[[str], int]) -> list[tuple[int, int]]:
    """Cuts a word of an unspaced script into few known words, and the runs between them."""

    def cost(part: str) -> float:
        if seen := count(part):
            return 1 - _FREQUENCY_WEIGHT * math.log(seen)
        return _RUN_COST + _CHARACTER_COST * len(part)

    best: dict[int, tuple[float, list[tuple[int, int]]]] = {0: (0, [])}
    for end in sorted({len(word), *(end for _, end in token_spans(word))}):
        best[end] = min(
            (total + cost(word[start:end]), [*places, (start, end)])
            for start, (total, places) in best.items()
        )
    return best[len(word)][1]
