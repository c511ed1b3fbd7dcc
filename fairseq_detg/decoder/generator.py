"""The decoder as `fairseq-generate` drives it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fairseq_detg.corpus.tokenizer import Detokenizer
from fairseq_detg.corpus.tree import Tree
from fairseq_detg.corpus.vocabulary import Vocabularies
from fairseq_detg.decoder.system import SYSTEM_FILE, System
from fairseq_detg.decoder.translator import Translator
from fairseq_detg.errors import FileError
from fairseq_detg.parallel import available_cores


def find_system(data: Path, scorers: set[str], grammar: str, named: Path | None) -> Path:
    """The system whose weights were tuned for exactly these scorers; on a tie, by grammar."""
    place = named or data.resolve().parent / "systems"
    folders = [named] if named else sorted(p.parent for p in place.glob(f"*/{SYSTEM_FILE}"))
    systems = {folder: System.load(folder) for folder in folders}
    matches = [folder for folder in folders if set(systems[folder].scorers) == scorers]
    matches = [folder for folder in matches if systems[folder].grammar == grammar] or matches
    if len(matches) > 1:
        names = ", ".join(folder.name for folder in matches)
        raise FileError(place, None, f"several systems fit ({names}); choose one with --system")
    if not matches:
        listed, preset = ",".join(sorted(scorers)), "debt" if grammar == "edges" else grammar
        cause = (
            f"no weights here were tuned for the scorers [{listed}]; tune them with "
            f"`detg run ... system={preset} system.name=NAME 'system.scorers=[{listed}]'`"
        )
        raise FileError(place, None, cause)
    return matches[0]


class Generator:
    symbols_to_strip_from_output: frozenset[int] = frozenset()  # fairseq asks for these

    def __init__(
        self, system: Path, models: Mapping[str, Any], vocabularies: Vocabularies, nbest: int
    ) -> None:
        self.translator, self._nbest = Translator(system, models), nbest
        if self.translator.vocabularies.fingerprint() != vocabularies.fingerprint():
            raise FileError(system, None, "it was trained on another corpus than the task's data")

    def generate(
        self, trees: Sequence[Tree], encode: Callable[[Sequence[str]], Tensor]
    ) -> list[list[dict[str, Any]]]:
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
            for translations in self.translator.translate(trees, self._nbest, available_cores())
        ]


class SystemDetokenizer:
    """Makes fairseq's D- lines what `detg translate` writes."""

    def __init__(self, language: str) -> None:
        self._detokenize = Detokenizer(language)

    def decode(self, line: str) -> str:
        return self._detokenize(line.split())
