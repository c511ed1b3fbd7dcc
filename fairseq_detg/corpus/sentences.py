"""The words of the training pairs, kept in a system so that a rule can show where it came from."""

from pathlib import Path

from fairseq_detg.corpus.aligned import AlignedCorpus
from fairseq_detg.corpus.vocabulary import Vocabularies
from fairseq_detg.storage import ArrayFormat

_FILE = "sentences.bin"
_FORMAT = ArrayFormat("sentences", 1)
_SIDES = {"words": "source_offsets", "target": "target_offsets"}


def save_sentences(corpus: AlignedCorpus, folder: Path) -> None:
    _FORMAT.save(
        folder / _FILE, {name: corpus.arrays[name] for name in (*_SIDES, *_SIDES.values())}
    )


class TrainingSentences:
    """A user may delete the file, to pass a system on without its training text."""

    def __init__(self, folder: Path, vocabularies: Vocabularies) -> None:
        self._arrays = _FORMAT.load(folder / _FILE) if (folder / _FILE).exists() else None
        self._vocabularies = vocabularies

    def pair(self, number: int | None) -> tuple[list[str], list[str]] | None:
        if self._arrays is None or number is None:
            return None
        sides = []
        for name, offsets in _SIDES.items():
            start, end = self._arrays[offsets][number : number + 2]
            words = getattr(self._vocabularies, name).words
            sides.append([words[word] for word in self._arrays[name][start:end]])
        return sides[0], sides[1]
