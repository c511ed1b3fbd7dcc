"""The model of which of its usual translations a source word takes in a sentence."""

from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.decoder.features.base import Feature
from fairseq_detg.progress import reporter
from fairseq_detg.storage import ArrayFormat, Folder, arrays_of, load_struct
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.vocabulary import Vocabularies

_FILE = "choice.bin"
_FORMAT = ArrayFormat("word choice", 2)
_VERSION_1 = {name: f"{name}.exact" for name in ("weights", "source_vectors", "target_vectors")}


class WordChoice(Feature):
    def __init__(self, folder: Folder, vocabularies: Vocabularies) -> None:
        self._model = load_struct(_FORMAT, folder / _FILE, _core.ChoiceModel, _VERSION_1)

    @classmethod
    def files(cls) -> tuple[str, ...]:
        return (_FILE,)

    @classmethod
    def train(cls, corpus: AlignedCorpus, folder: Path) -> None:
        with reporter("learning word choice") as report:
            _FORMAT.save(folder / _FILE, arrays_of(_core.train_choice_model(corpus, report)))

    def core_features(self) -> list[_core.Feature]:
        return [_core.WordChoice(self._model)]
