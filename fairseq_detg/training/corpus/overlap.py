"""Finds the training pairs that are also in a dev or test set, and so would inflate its scores."""

from collections.abc import Iterable

from fairseq_detg.text.scripts import clean, western_punctuation

Pair = tuple[str, str]


def overlapping(training: Iterable[Pair], held_out: Iterable[Pair]) -> list[int]:
    """The training pairs, from 0, whose source and target both are those of a held-out pair."""
    known = {(_folded(source), _folded(target)) for source, target in held_out}
    known = {pair for pair in known if all(pair)}
    targets = {target for _, target in known}
    return [
        line
        for line, (source, target) in enumerate(training)
        if (folded := _folded(target)) in targets and (_folded(source), folded) in known
    ]


def _folded(line: str) -> str:
    """Without what case, tokenising and the style of punctuation change."""
    return western_punctuation(clean(line)).casefold().replace(" ", "")
