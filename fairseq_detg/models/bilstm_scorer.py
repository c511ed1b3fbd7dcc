"""Hands the BiLSTM's three predictions to the core: target words, word order and fertility."""

import torch

from fairseq_detg import _core
from fairseq_detg.models.bilstm import Bilstm
from fairseq_detg.models.joint_scorer import JointScorer, flat
from fairseq_detg.storage import Arrays, arrays_of


class BilstmScorer(JointScorer):
    model: Bilstm

    def features(self) -> list[_core.Feature]:
        return [*super().features(), _core.BilstmOrder(), _core.BilstmFertility()]

    def annotations(self, arrays: Arrays) -> list[_core.Annotation]:
        odds, fertilities = arrays["bilstm.swap_odds"], arrays["bilstm.fertilities"]
        return [*super().annotations(arrays), _core.SwapOdds(odds), _core.Fertilities(fertilities)]

    def source_arrays(self, sentence: Arrays, candidates: _core.Candidates) -> Arrays:
        model, numbers = self.model, candidates.affiliations
        sources = self.sources(sentence, numbers)
        contexts = model.encode(sources)
        own, previous = model.terms(contexts, sources)
        arrays = arrays_of(_core.word_pairs(sentence["heads"]))
        pairs = {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}
        pairs["owners"] = torch.zeros_like(pairs["lefts"])
        return {
            "affiliations": numbers,
            "source_terms": flat(self.padded_sums(own)),
            "previous_terms": flat(self.padded_sums(previous)),
            "swap_odds": flat(model.swap_odds(contexts, sources, pairs)),
            "fertilities": flat(model.fertility(contexts).log_softmax(1)),
        }
