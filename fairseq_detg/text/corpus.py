"""The training corpus: trees, translations and links, as the arrays that the core reads."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.storage import Array, ArrayFormat, arrays_of, load_struct
from fairseq_detg.text.links import Link
from fairseq_detg.text.vocabulary import Vocabularies

_FORMAT = ArrayFormat("corpus", 1)


class AlignedCorpus(_core.Corpus):
    """The arrays of csrc/corpus/corpus.h, with the vocabularies that their ids belong to."""

    FILE = "corpus.bin"

    def __init__(self, vocabularies: Vocabularies, **arrays: Array) -> None:
        super().__init__(**arrays)
        self.vocabularies = vocabularies
        for name, vocabulary in vars(vocabularies).items():
            ids = getattr(self, name)
            if ids.size and not 0 <= ids.min() <= ids.max() < len(vocabulary):
                raise ValueError(f"'{name}' holds an id that {Vocabularies.FILE} lacks")

    def __reduce__(self) -> tuple[Callable[[], "AlignedCorpus"], tuple[()]]:
        return partial(type(self), self.vocabularies, **arrays_of(self)), ()

    def save(self, folder: Path) -> None:
        self.vocabularies.save(folder)
        _FORMAT.save(folder / self.FILE, arrays_of(self))

    @classmethod
    def load(cls, folder: Path) -> "AlignedCorpus":
        vocabularies = Vocabularies.load(folder)
        return load_struct(_FORMAT, folder / cls.FILE, cls, vocabularies=vocabularies)

    def sentences(self, side: str) -> Iterator[list[str]]:
        """The words of each sentence on one side, which is "source" or "target"."""
        if side == "source":
            return self.vocabularies.words.decode_rows(self.words, self.source_offsets)
        return self.vocabularies.target.decode_rows(self.target, self.target_offsets)

    def links(self) -> Iterator[list[Link]]:
        sources, targets = self.link_sources, self.link_targets
        for start, end in pairwise(self.link_offsets.tolist()):
            yield list(zip(sources[start:end].tolist(), targets[start:end].tolist(), strict=True))
