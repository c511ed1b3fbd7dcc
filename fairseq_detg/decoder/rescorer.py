"""A second pass over the n-best list, with an NMT model's score as one more feature."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fairseq_detg.decoder.postprocessor import Postprocessor
from fairseq_detg.decoder.system import NMT_FEATURE
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.registry import Extension, Registry
from fairseq_detg.storage import Folder
from fairseq_detg.text.tree import Tree


class RescoringModel(Extension):
    """Scores finished text. It needs PyTorch, so its code is in `models/`."""

    @classmethod
    def load(cls, folder: Folder) -> "RescoringModel":
        raise NotImplementedError

    def scores(self, source: str, translations: Sequence[str]) -> list[float]:
        raise NotImplementedError


_MODELS = Registry("rescorer", RescoringModel, {NMT_FEATURE: "fairseq_detg.models.nmt:Nmt"})


class Rescorer:
    def __init__(self, folder: SystemFolder) -> None:
        self._nmt = _MODELS[NMT_FEATURE].load(folder)
        self._finish = Postprocessor(folder, folder.system)

    def __call__(
        self, tree: Tree, found: list[Translation], weights: Mapping[str, float]
    ) -> list[Translation]:
        """Adds the NMT score to each translation, and sorts them by these weights."""
        texts = [self._finish(translation) for translation in found]
        rescored = []
        for translation, nmt in zip(found, self._nmt.scores(tree.layout()[0], texts), strict=True):
            values = {**translation.values, NMT_FEATURE: nmt}
            score = sum(weights[name] * value for name, value in values.items())
            rescored.append(replace(translation, values=values, score=score))
        return sorted(rescored, key=lambda translation: -translation.score)
