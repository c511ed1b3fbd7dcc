"""The n-gram model's log probability of the translation. Every system has that model."""

from fairseq_detg import _core
from fairseq_detg.decoder.features.base import Feature
from fairseq_detg.decoder.language_model import LM_FILE, LanguageModel
from fairseq_detg.storage import Folder
from fairseq_detg.text.vocabulary import Vocabularies


class LanguageModelFeature(Feature):
    def __init__(self, folder: Folder, vocabularies: Vocabularies) -> None:
        self._model = LanguageModel.load(folder / LM_FILE)
        self._word_map = self._model.encode_vocabulary(vocabularies.target.words)

    def core_features(self) -> list[_core.Feature]:
        return [_core.LanguageModel(self._model.native, self._word_map)]
