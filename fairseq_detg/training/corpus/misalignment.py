"""Finds out whether two texts that should be parallel have slipped against each other.

Each line is compared with the other text's lines near it, by length and by the tokens that they
share. Real corpora are noisy, so only overwhelming evidence over a long stretch counts.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from fairseq_detg.errors import FileError
from fairseq_detg.text.scripts import UNSPACED, western_punctuation
from fairseq_detg.training.corpus.columns import NumberColumn

Floats = NDArray[np.float64]
Segments = Sequence[Sequence[Hashable]]

_OFFSETS = (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5)
_LENGTH_CORRELATION = 0.85  # of a segment's and its translation's log lengths
_CARRIED_OVER = 0.5  # how often a token that both texts have is on both sides of a true pair
_NOISE = 0.3  # the share of pairs that may say nothing about their alignment
_FALSE_ALARMS = 1e-6  # an upper bound for a whole text, if its lines are independent
# Good corpora have short stretches that slipped, such as a few verses or subtitles.
_STRETCH_SHARE, _LONG_STRETCH = 0.05, 500

_MIN_SENTENCES, _MIN_SENTENCE_WORDS = 40, 4
_WEAKEST_AGREEMENT = 0.7  # how often a poor translation is nearer its reference than another one
_COMMON_WORDS, _MIN_COMMON_COUNT = 30, 5
_FOREIGN_SHARE = 0.1  # of the common words; a system trained on 30 pairs finds twice as many
_MIN_FOREIGN_LINES = 300  # in fewer, that share varies too much

# The start of a word is enough to match names and cognates despite their endings.
_TOKEN = regex.compile(rf"(?V1)([\w--[{UNSPACED}]]{{1,4}}|[^\w\s])(?:(?<=\w)[\w--[{UNSPACED}]]+)?")


@dataclass(frozen=True)
class Shift:
    start: int  # the first segment that is not beside its translation, from 0
    offset: int  # how many lines further down the translations are

    def __str__(self) -> str:
        lines = "1 line" if abs(self.offset) == 1 else f"{abs(self.offset)} lines"
        return (
            f"from about here on, the translations are shifted {lines} "
            f"{'down' if self.offset > 0 else 'up'} against their sources; "
            "look for a missing, split or extra line"
        )


def find_shift(sources: Sequence[str], targets: Sequence[str]) -> Shift | None:
    """For two texts of equal length, in any two languages."""
    sides = sources, targets
    tokens = [
        (_TOKEN.findall(western_punctuation(line).lower()) for line in side) for side in sides
    ]
    pairing = _Pairing(tokens, [list(map(len, side)) for side in sides])
    return _first_shift(pairing, _first_occurrences(sources))


def check_tuning_set(translations: Segments, references: Segments, name: str | Path) -> None:
    """Refuses references that plainly do not belong to the sources, given their translations."""
    sides = translations, references
    pairing = _Pairing(sides, [list(map(len, side)) for side in sides])
    distinct = _first_occurrences(map(tuple, translations))
    if shift := _first_shift(pairing, distinct):
        raise FileError(name, shift.start + 1, str(shift))
    cause = "these are not translations of the sources"
    sentences = distinct & np.array(
        [len(words) >= _MIN_SENTENCE_WORDS for words in references], bool
    )
    if np.count_nonzero(sentences) < _MIN_SENTENCES:
        return
    found = _common_words_found(*sides), _common_words_found(references, translations)
    if len(references) >= _MIN_FOREIGN_LINES and np.mean(found) < _FOREIGN_SHARE:
        raise FileError(name, None, f"{cause} into the system's language: its words are missing")
    if _agrees_only_by_chance(pairing, sentences):
        raise FileError(name, None, f"{cause}, or they are in another order")


class _Pairing:
    """Scores how well a line of the first text goes with a line of the second."""

    def __init__(
        self, sides: Sequence[Iterable[Sequence[Hashable]]], lengths: Sequence[Sequence[int]]
    ) -> None:
        self.size = len(lengths[0])
        self._lengths = [_standardised(np.log1p(np.array(side, float))) for side in lengths]
        self._first, self._second = _shared_tokens(sides)
        first, second = (
            (side.sum(axis=0) + 0.5) / (self.size + 1) for side in (self._first, self._second)
        )
        both = _CARRIED_OVER * np.minimum(first, second) + (1 - _CARRIED_OVER) * first * second
        neither = 1 - first - second + both
        self._match = np.log(both * neither / ((first - both) * (second - both)))
        self._unmatched = self._second @ np.log((second - both) / neither * (1 - second) / second)

    def scores(self, partners: NDArray[np.int64]) -> Floats:
        """For each line, the log odds that it translates its partner, up to a constant."""
        first, second = self._lengths[0], self._lengths[1][partners]
        miss = (second - _LENGTH_CORRELATION * first) ** 2 / (1 - _LENGTH_CORRELATION**2)
        shared = self._first.multiply(self._second[partners]) @ self._match
        return np.asarray((second**2 - miss) / 2 + shared + self._unmatched[partners])

    def scores_at(self, offset: int) -> Floats:
        return self.scores((np.arange(self.size) + offset) % self.size)


def _standardised(values: Floats) -> Floats:
    # The floor keeps small differences small in a text whose lines are all about equally long.
    return (values - values.mean()) / max(float(values.std()), 0.2) if values.size else values


def _shared_tokens(sides: Sequence[Iterable[Sequence[Hashable]]]) -> list[sparse.csr_array]:
    """For each text, which of the first one's tokens each line has."""
    numbers: dict[Hashable, int] = {}
    first, second = NumberColumn(), NumberColumn()
    for tokens in sides[0]:
        first.append({numbers.setdefault(token, len(numbers)) for token in tokens})
    for tokens in sides[1]:
        second.append(map(numbers.__getitem__, numbers.keys() & tokens))
    matrices = []
    for column in (first, second):
        values, offsets = column.values(), column.offsets()
        shape = len(offsets) - 1, len(numbers)
        matrices.append(sparse.csr_array((np.ones(len(values), bool), values, offsets), shape))
    shared = np.unique(second.values())
    return [matrix[:, shared].sorted_indices() for matrix in matrices]


def _first_occurrences(segments: Iterable[Hashable]) -> NDArray[np.bool_]:
    """A repeated line would only repeat its evidence, so it counts once."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(s, line) == line for line, s in enumerate(segments)], bool)


def _first_shift(pairing: _Pairing, counted: NDArray[np.bool_]) -> Shift | None:
    if pairing.size < len(_OFFSETS):
        return None
    scores = np.stack([pairing.scores_at(offset) for offset in _OFFSETS])
    # Relative to the line's mean over all offsets, so that an unrelated partner gets 1 on average.
    odds = np.exp(scores - scores.max(axis=0))
    evidence = np.log(_NOISE + (1 - _NOISE) * odds / odds.mean(axis=0)) * counted
    needed = np.log(scores.size / _FALSE_ALARMS)
    shifts = []
    for offset, shifted in zip(_OFFSETS[1:], evidence[1:], strict=True):
        # A shift has to explain the lines better than both the given order and mere noise do.
        start, end, total = _best_stretch(shifted - np.maximum(evidence[0], 0))
        if total > needed and end - start >= min(_STRETCH_SHARE * pairing.size, _LONG_STRETCH):
            shifts.append((start, end, offset, shifted))
    if not shifts:
        return None
    _, end, offset, shifted = min(shifts, key=lambda shift: shift[0])
    start, _, _ = _best_stretch((shifted - evidence[0])[:end])
    # Where translations have moved up, the trouble begins with the sources that lost theirs.
    return Shift(max(start + min(offset, 0), 0), offset)


def _best_stretch(gains: Floats) -> tuple[int, int, float]:
    """The start, end and sum of the run of values whose sum is the greatest."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    start = int(np.argmin(sums[: end + 1]))
    return start, end, float(sums[end] - sums[start])


def _agrees_only_by_chance(pairing: _Pairing, counted: NDArray[np.bool_]) -> bool:
    """Whether lines go no better with their own partners than with lines from elsewhere."""
    own, offsets = pairing.scores_at(0), np.linspace(1, pairing.size - 1, 20).astype(int)
    wins = np.mean([np.sign(own - pairing.scores_at(offset)) for offset in offsets], axis=0)
    agreement = (1 + wins[counted].mean()) / 2
    error = np.sqrt(1 / 12 / np.count_nonzero(counted))  # of a mean of uniform ranks
    return bool(agreement < min(0.5 + 3 * error, _WEAKEST_AGREEMENT - 3 * error))


def _common_words_found(text: Segments, other: Segments) -> float:
    """What share of the uses of the text's most frequent words the other text has too."""
    counts, others = (Counter(w for words in side for w in set(words)) for side in (text, other))
    common = [(w, n) for w, n in counts.most_common(_COMMON_WORDS) if n >= _MIN_COMMON_COUNT]
    # Languages share their punctuation, which word ids do not tell from words.
    words = [(w, n) for w, n in common if not isinstance(w, str) or any(map(str.isalpha, w))]
    if 2 * len(words) < _COMMON_WORDS:  # Too few to tell, so the text gets the benefit of doubt.
        return 1
    return sum(min(n, others[w]) for w, n in words) / sum(n for _, n in words)
