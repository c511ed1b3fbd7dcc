"""Finds the linked words that are names, and learns how their characters are written.

Each source character is written as a few target letters, in order. Whether a pair is such a
transliteration is hidden too, and learnt by EM (Sajjad, Fraser and Schmid 2012).
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from anyascii import anyascii
from rapidfuzz.distance import Indel, Levenshtein
from scipy.special import expit, logit

from fairseq_detg.text.unknown.model import NAME
from fairseq_detg.text.unknown.spelling import characters_of, contexts, is_plain_word, is_unspaced
from fairseq_detg.text.unknown.votes import Votes
from fairseq_detg.training.unknown.linked_words import LinkedWord

_MAX_PAIRS, _MAX_LETTERS, _ROUNDS = 4000, 16, 3
_MIN_SIMILARITY = 0.4
_EDIT_COSTS = (7, 2, 5)  # in bits, to add a letter to a romanisation, drop one and replace one
_LETTER_COST = 0.7  # for each of its letters besides, so that the probabilities add up to about 1
_PRIOR_COUNT = 1
_FIRST_SHARE = 0.1  # of transliterations among all pairs
_CONTEXT_WEIGHTS = (1, 2, 2, 3)


@dataclass
class Transliteration:
    word: str
    written: str
    sounds: Sequence[str] = ()  # the letters of each character
    weight: float = 0  # the probability that it is a transliteration at all


def find_transliterations(words: Sequence[LinkedWord]) -> list[Transliteration]:
    pairs, share = _candidates(words), _FIRST_SHARE
    letters = Counter("".join(next(iter(word.translations)) for word in words))
    total = letters.total()
    counts = _Counts()
    for _ in range(_ROUNDS):
        for pair in pairs:
            # Left in, a pair would be the evidence for itself.
            counts.add(pair, -1)
            score, pair.sounds = counts.align(pair)
            by_chance = sum(math.log(letters[c] / total) for c in pair.written)
            pair.weight = float(expit(score - by_chance + logit(share)))
            counts.add(pair, 1)
        share = (sum(pair.weight for pair in pairs) + 1) / (len(words) + 2)
    return [pair for pair in pairs if pair.weight > 0.5]


def learn_sounds(pairs: Sequence[Transliteration]) -> Votes:
    """A character's wider contexts have the greater say."""
    table: dict[tuple[str, int], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for pair in pairs:
        for features, sound in zip(contexts(pair.word), pair.sounds, strict=True):
            for context in zip(features, _CONTEXT_WEIGHTS, strict=True):
                table[context][sound] += pair.weight
    return Votes.of(
        {
            feature: {sound: weight * n / (sum(row.values()) + 1) for sound, n in row.items()}
            for (feature, weight), row in table.items()
        }
    )


def learn_name_odds(pairs: Sequence[Transliteration], words: Sequence[LinkedWord]) -> Votes:
    """Naive Bayes over characters, for the scripts in which no capital or space marks a name."""
    names = {pair.word for pair in pairs if is_unspaced(pair.word)}
    others = [word.text for word in words if word.text not in names and is_unspaced(word.text)]
    if not names or not others:
        return Votes.of({})
    in_names, in_others = (Counter(characters_of("".join(side))) for side in (names, others))
    odds = in_names.total() / in_others.total()
    table = {"": math.log(len(names) / len(others))}
    for character in in_names | in_others:
        table[character] = math.log((in_names[character] / odds + 2) / (in_others[character] + 2))
    return Votes.of({feature: {NAME: weight} for feature, weight in table.items()})


def _candidates(words: Sequence[LinkedWord]) -> list[Transliteration]:
    """The pairs that sound most alike. The others would only cost time."""
    similarities = {}
    for word in words:
        text, written = word.text.lower(), next(iter(word.translations))
        if all(1 < len(side) <= _MAX_LETTERS and is_plain_word(side) for side in (text, written)):
            similarity = Indel.normalized_similarity(_romanised(text), _romanised(written))
            if similarity >= _MIN_SIMILARITY:
                similarities[text, written] = similarity
    ranked = sorted(similarities, key=similarities.__getitem__, reverse=True)
    # Two words with a common part and one translation would be false evidence for each other.
    by_written: dict[str, Transliteration] = {}
    for text, written in ranked:
        by_written.setdefault(written, Transliteration(text, written))
    return [*by_written.values()][:_MAX_PAIRS]


class _Counts:
    def __init__(self) -> None:
        self._sounds: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._totals: dict[str, float] = defaultdict(float)
        self._prior = cache(_prior)

    def add(self, pair: Transliteration, times: int) -> None:
        for character, sound in zip(pair.word, pair.sounds, strict=False):
            self._sounds[character][sound] += times * pair.weight
            self._totals[character] += times * pair.weight

    def align(self, pair: Transliteration) -> tuple[float, tuple[str, ...]]:
        """The likeliest letters for each character, and the log probability of them all."""
        written = pair.written
        best: dict[int, tuple[float, tuple[str, ...]]] = {0: (1, ())}
        for character in pair.word:
            seen, total = self._sounds[character], self._totals[character] + _PRIOR_COUNT
            longest = len(_romanised(character)) + 2
            following: dict[int, tuple[float, tuple[str, ...]]] = {}
            for start, (before, sounds) in best.items():
                for end in range(start, min(start + longest, len(written)) + 1):
                    sound = written[start:end]
                    count = max(seen.get(sound, 0), 0) + self._prior(character, sound)
                    probability = before * count / total
                    if end not in following or probability > following[end][0]:
                        following[end] = probability, (*sounds, sound)
            best = following
        probability, sounds = best.get(len(written), (0, ()))
        return math.log(probability) if probability else -math.inf, sounds


def _prior(character: str, sound: str) -> float:
    """It is outweighed as soon as the corpus has the character in a name or two."""
    usual = _romanised(character)
    bits: int = Levenshtein.distance(usual, _romanised(sound), weights=_EDIT_COSTS)
    return _PRIOR_COUNT * math.pow(0.5, bits + _LETTER_COST * len(usual))


def _romanised(text: str) -> str:
    return anyascii(text).lower()
