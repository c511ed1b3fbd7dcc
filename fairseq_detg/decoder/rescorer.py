"""A second pass over the n-best list, with an NMT model's score as one more feature."""

from collections.abc import Mapping
from dataclasses import replace

from fairseq_detg.corpus.tree import Tree
from fairseq_detg.decoder.finisher import Finisher
from fairseq_detg.decoder.nmt import Nmt
from fairseq_detg.decoder.system import NMT_FEATURE
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.translation import Translation


class Rescorer:
    def __init__(self, folder: SystemFolder) -> None:
        self._nmt = Nmt.load(folder)
        self._finish = Finisher(folder, folder.system)

    def __call__(
        self, tree: Tree, found: list[Translation], weights: Mapping[str, float]
    ) -> list[Translation]:
        """Best first under these weights."""
        texts = [self._finish(translation) for translation in found]
        rescored = []
        for translation, nmt in zip(found, self._nmt.scores(tree.layout()[0], texts), strict=True):
            values = {**translation.values, NMT_FEATURE: nmt}
            score = sum(weights[name] * value for name, value in values.items())
            rescored.append(replace(translation, values=values, score=score))
        return sorted(rescored, key=lambda translation: -translation.score)
