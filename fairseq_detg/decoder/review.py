"""Tells a user what in a translation needs review."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator

from fairseq_detg.decoder.system import Calibration
from fairseq_detg.decoder.translation import Doubt, Translation

_TREATMENTS = ("copied", "transliterated", "guessed", "split")
_SHOWN = 5


def describe_doubts(doubts: Iterable[Doubt]) -> list[str]:
    by_reason: dict[str, dict[str, None]] = {}
    for doubt in doubts:
        by_reason.setdefault(doubt.reason, {})[doubt.source] = None
    return [f"{reason}: {', '.join(sources)}" for reason, sources in by_reason.items()]


class Summary:
    """Of one input. It quotes no text."""

    def __init__(self, calibration: Calibration | None, unit: str = "segment") -> None:
        self._calibration, self._unit = calibration, unit
        self._treatments = Counter[str]()
        self._count = self._with_copies = self._low = 0
        self._lowest: list[tuple[float, int]] = []

    def add(self, found: Translation, number: int | None = None) -> None:
        """`number` is one by which the user can find the segment."""
        self._count += bool(found.given)
        if found.unknown:
            self._treatments.update(word.treatment for word in found.unknown)
            self._with_copies += any(word.treatment == "copied" for word in found.unknown)
        limit = self._calibration.low if self._calibration else 0
        if found.confidence is not None and found.confidence < limit:
            self._low += 1
            if number:
                self._lowest = heapq.nsmallest(_SHOWN, [*self._lowest, (found.confidence, number)])

    def lines(self) -> Iterator[str]:
        of_all = f"of {self._count:,} {self._unit}s"
        if self._treatments:
            counts = ", ".join(f"{self._treatments[name]} {name}" for name in _TREATMENTS)
            yield f"unknown words: {counts}; --trace marks each one"
        if self._with_copies:
            yield f"to review: a word is left untranslated in {self._with_copies:,} {of_all}"
        if self._calibration and self._low:
            numbers = ", ".join(str(number) for _, number in self._lowest)
            lowest = f"; the lowest first: {numbers}" if numbers else ""
            low = f"confidence is below {self._calibration.low:.2f}"
            yield f"to review: {low} in {self._low:,} {of_all}{lowest}"
