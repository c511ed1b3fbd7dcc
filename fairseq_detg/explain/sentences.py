"""The words of the training pairs, kept so that a rule can show where it came from."""

from pathlib import Path

from fairseq_detg.storage import ArrayFormat, StoredFile
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.vocabulary import Vocabularies

SENTENCES_FILE = "sentences.bin"

_FORMAT = ArrayFormat("sentences", 1)
_COLUMNS = ("words", "source_offsets", "target", "target_offsets")


def save_sentences(corpus: AlignedCorpus, folder: Path) -> None:
    _FORMAT.save(folder / SENTENCES_FILE, {name: getattr(corpus, name) for name in _COLUMNS})


def kept_name(identity: str) -> Path:
    """Where a work folder keeps the pairs. Each corpus has a file of its own there."""
    return Path("pairs", f"{identity}.bin")


class TrainingSentences:
    def __init__(self, file: StoredFile, vocabularies: Vocabularies) -> None:
        arrays = _FORMAT.load(file)
        self._words, self._source_offsets, self._target, self._target_offsets = (
            arrays[name] for name in _COLUMNS
        )
        self._vocabularies = vocabularies

    def pair(self, number: int) -> tuple[list[str], list[str]]:
        known, bounds = self._vocabularies, slice(number, number + 2)
        (source,) = known.words.decode_rows(self._words, self._source_offsets[bounds])
        (target,) = known.target.decode_rows(self._target, self._target_offsets[bounds])
        return source, target
