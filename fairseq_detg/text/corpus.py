"""The training corpus: trees, translations and links, as the arrays that the core reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from fairseq_detg.storage import ArrayFormat, Arrays
from fairseq_detg.text.links import Link
from fairseq_detg.text.vocabulary import Vocabularies

_FORMAT = ArrayFormat("corpus", 1)


@dataclass(frozen=True)
class AlignedCorpus:
    vocabularies: Vocabularies
    arrays: Arrays

    FILE = "corpus.bin"

    def __len__(self) -> int:
        return len(self.arrays["source_offsets"]) - 1

    def save(self, folder: Path) -> None:
        self.vocabularies.save(folder)
        _FORMAT.save(folder / self.FILE, self.arrays)

    @classmethod
    def load(cls, folder: Path) -> "AlignedCorpus":
        return cls(Vocabularies.load(folder), _FORMAT.load(folder / cls.FILE))

    def sentences(self, side: str) -> Iterator[list[str]]:
        """Of the "source" or the "target"."""
        name = "words" if side == "source" else "target"
        words = getattr(self.vocabularies, name).words
        for start, end in pairwise(self.arrays[f"{side}_offsets"].tolist()):
            yield [words[index] for index in self.arrays[name][start:end].tolist()]

    def links(self) -> Iterator[list[Link]]:
        sources, targets = self.arrays["link_sources"], self.arrays["link_targets"]
        for start, end in pairwise(self.arrays["link_offsets"].tolist()):
            yield list(zip(sources[start:end].tolist(), targets[start:end].tolist(), strict=True))
