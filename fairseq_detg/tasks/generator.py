"""The decoder as `fairseq-generate` and `fairseq-interactive` drive it."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fairseq_detg.decoder.system import SYSTEM_FILE, System
from fairseq_detg.errors import FileError
from fairseq_detg.parallel import available_cores
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabularies
from fairseq_detg.translator import Translator

_PRESETS = {"edges": "debt", "spans": "fast"}  # by grammar, where the names differ


def find_system(data: Path, scorers: set[str], grammar: str, named: Path | None) -> Path:
    """The system that was tuned for exactly these scorers. Of several, one with this grammar."""
    place = named or data.resolve().parent / "systems"
    folders = [named] if named else sorted(p.parent for p in place.glob(f"*/{SYSTEM_FILE}"))
    systems = {folder: System.load(folder) for folder in folders}
    matches = [folder for folder in folders if set(systems[folder].scorers) == scorers]
    matches = [folder for folder in matches if systems[folder].grammar == grammar] or matches
    if len(matches) > 1:
        names = ", ".join(folder.name for folder in matches)
        raise FileError(place, None, f"several systems fit ({names}); choose one with --system")
    if not matches:
        listed, preset = ",".join(sorted(scorers)), _PRESETS.get(grammar, grammar)
        cause = (
            f"no weights here were tuned for the scorers [{listed}]; tune them with "
            f"`detg run ... system={preset} system.name=NAME 'system.scorers=[{listed}]'`"
        )
        raise FileError(place, None, cause)
    return matches[0]


class Generator:
    symbols_to_strip_from_output: frozenset[int] = frozenset()  # fairseq reads this attribute

    def __init__(self, translator: Translator, vocabularies: Vocabularies, nbest: int) -> None:
        if translator.decoder.vocabularies.fingerprint() != vocabularies.fingerprint():
            cause = "it was trained on another corpus than the task's data"
            raise FileError(translator.folder, None, cause)
        self._translator, self._nbest = translator, nbest
        self.reader = translator.reader()
        # Lines with the same words may differ in their tags, and fairseq decodes them in order.
        self._waiting: dict[str, deque[str]] = defaultdict(deque)
        self._finished: dict[str, str] = {}

    def generate(
        self, trees: Sequence[Tree], encode: Callable[[Sequence[str]], Tensor]
    ) -> list[list[dict[str, Any]]]:
        lists = list(self._translator.decoder.translate(trees, self._nbest, available_cores()))
        for translation in chain.from_iterable(lists):
            self._waiting[" ".join(translation.words)].append(self._translator.finish(translation))
        return [
            [
                {
                    "tokens": encode(translation.words),
                    "score": translation.score,
                    "alignment": translation.links,
                    # The features score whole derivations, not words.
                    "positional_scores": torch.empty(0),
                }
                for translation in translations
            ]
            for translations in lists
        ]

    def decode(self, line: str) -> str:
        """fairseq calls this to detokenise, so its D- lines are what `detg translate` writes."""
        if self._waiting.get(line):
            self._finished[line] = self._waiting[line].popleft()
        return self._finished.get(line) or self._translator.postprocessor.detokenize(line.split())
