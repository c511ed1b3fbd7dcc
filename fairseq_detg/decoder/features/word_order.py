"""The count-based model of which source words change places."""

from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.decoder.features.base import Feature
from fairseq_detg.progress import reporter
from fairseq_detg.storage import ArrayFormat, Folder, arrays_of, load_struct
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.vocabulary import Vocabularies

_FILE = "order.bin"
_FORMAT = ArrayFormat("word order", 2)
_VERSION_1 = {"weights": "weights.exact"}


class WordOrder(Feature):
    def __init__(self, folder: Folder, vocabularies: Vocabularies) -> None:
        self._model = load_struct(_FORMAT, folder / _FILE, _core.OrderModel, _VERSION_1)

    @classmethod
    def files(cls) -> tuple[str, ...]:
        return (_FILE,)

    @classmethod
    def train(cls, corpus: AlignedCorpus, folder: Path) -> None:
        with reporter("learning word order") as report:
            _FORMAT.save(folder / _FILE, arrays_of(_core.train_order_model(corpus, report)))

    def core_features(self) -> list[_core.Feature]:
        return [_core.WordOrder(self._model)]
