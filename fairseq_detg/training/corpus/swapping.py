"""Finds out whether a set has its sources and its translations the wrong way round."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from fairseq_detg.text.languages import Language

Sides = tuple[Sequence[str], Sequence[str]]  # the sources and their translations

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 300
_MIN_LINES = 20  # to judge by words; a script shows in fewer
_VOCABULARY_LINES = 5000
_MOST, _HARDLY_ANY = 0.6, 0.15  # shares of the lines


def seem_swapped(sides: Sides, languages: tuple[Language, Language]) -> bool:
    """Whether each language is found on the other's side, and hardly on its own."""
    samples = _sample(sides[0]), _sample(sides[1])
    source, target = (language.letter for language in languages)
    if source and target and source.pattern != target.pattern:

        def side_by_script(line: str) -> int | None:
            counts = len(source.findall(line)), len(target.findall(line))
            return None if counts[0] == counts[1] else counts.index(max(counts))

        return _are_crossed(samples, side_by_script, [0, 1])
    if min(map(len, samples)) < _MIN_LINES or languages[0].code == languages[1].code:
        return False
    identifier = _identifier()
    labels = [language.closest(identifier.labels) for language in languages]

    def side_by_language(line: str) -> int | None:
        label, _ = identifier.classify(line)
        return labels.index(label) if label in labels else None

    return _are_crossed(samples, side_by_language, [side for side in (0, 1) if labels[side]])


def are_opposite(sides: Sides, training: Sides) -> bool:
    """Whether each side has the words of the training set's other side, in any language."""
    samples = _sample(sides[0]), _sample(sides[1])
    if min(map(len, samples)) < _MIN_LINES:
        return False
    known = [_words(" ".join(_sample(side, _VOCABULARY_LINES))) for side in training]

    def side_by_words(line: str) -> int | None:
        counts = [len(_words(line) & words) for words in known]
        return None if counts[0] == counts[1] else counts.index(max(counts))

    return _are_crossed(samples, side_by_words, [0, 1])


def _are_crossed(samples: Sides, side_of: Callable[[str], int | None], judged: list[int]) -> bool:
    """`judged` are the sides whose language `side_of` can recognise."""
    if not judged or not all(samples):
        return False
    found = [list(map(side_of, lines)) for lines in samples]
    return all(
        found[1 - side].count(side) >= _MOST * len(found[1 - side])
        and found[side].count(side) <= _HARDLY_ANY * len(found[side])
        for side in judged
    )


def _sample(lines: Sequence[str], size: int = _SAMPLE_LINES) -> list[str]:
    spread = lines[:: 1 + len(lines) // size]
    return [line[:_SAMPLE_CHARACTERS] for line in spread if any(map(str.isalpha, line))]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


@cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)
