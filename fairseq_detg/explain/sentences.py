"""The words of the training pairs, kept so that a rule can show where it came from."""

from pathlib import Path

from fairseq_detg.storage import ArrayFormat, StoredFile
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.vocabulary import Vocabularies

SENTENCES_FILE = "sentences.bin"

_FORMAT = ArrayFormat("sentences", 1)
_SIDES = {"words": "source_offsets", "target": "target_offsets"}


def save_sentences(corpus: AlignedCorpus, folder: Path) -> None:
    _FORMAT.save(
        folder / SENTENCES_FILE, {name: corpus.arrays[name] for name in (*_SIDES, *_SIDES.values())}
    )


def kept_name(identity: str) -> Path:
    """Where a work folder keeps the pairs. Each corpus has a file of its own there."""
    return Path("pairs", f"{identity}.bin")


class TrainingSentences:
    def __init__(self, file: StoredFile, vocabularies: Vocabularies) -> None:
        self._arrays, self._vocabularies = _FORMAT.load(file), vocabularies

    def pair(self, number: int) -> tuple[list[str], list[str]]:
        sides = []
        for name, offsets in _SIDES.items():
            start, end = self._arrays[offsets][number : number + 2]
            words = getattr(self._vocabularies, name).words
            sides.append([words[word] for word in self._arrays[name][start:end]])
        return sides[0], sides[1]
