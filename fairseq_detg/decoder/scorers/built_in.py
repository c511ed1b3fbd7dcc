"""Our own scorers."""

from collections.abc import Sequence

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.scorers.base import Scorer
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.storage import Folder
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.tree import ROOT
from fairseq_detg.text.vocabulary import Vocabularies


class TorchScorer(Scorer):
    def __init__(self, folder: Folder, vocabularies: Vocabularies, model: object = None) -> None:
        from fairseq_detg.models.loading import load_scorer

        self._adapter = load_scorer(self.name, folder, vocabularies, model)
        self._features = self._adapter.features()

    def core_features(self) -> list[_core.Feature]:
        return self._features

    def beam_fraction(self, words: int) -> float:
        return self._adapter.effort(words)

    def annotate(
        self, prepared: Sequence[Prepared], candidates: Sequence[_core.Candidates]
    ) -> None:
        for each, arrays in zip(
            prepared, self._adapter.annotate(prepared, candidates), strict=True
        ):
            annotations = self._adapter.annotations(arrays) if arrays else []
            for feature, annotation in zip(self._features, annotations, strict=False):
                each.core.attach(feature, annotation)


class DetgScorer(TorchScorer):
    config_group = "detg"
    reads_edge_examples = needs_strings = True

    @classmethod
    def count_examples(cls, corpus: AlignedCorpus) -> int:
        return int(np.count_nonzero(corpus.heads != ROOT))


class BilstmScorer(TorchScorer):
    config_group = "bilstm"


class NnjmScorer(TorchScorer):
    pass


class GenericCnnScorer(TorchScorer):
    pass


class TagCnnScorer(TorchScorer):
    pass


class TagCnnDepScorer(TorchScorer):
    pass


class InCnnScorer(TorchScorer):
    pass
