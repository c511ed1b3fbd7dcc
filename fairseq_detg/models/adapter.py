"""Between a PyTorch model and the core feature that uses it."""

from collections.abc import Sequence
from typing import Any

import torch

from fairseq_detg import _core
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.storage import Arrays


class Adapter:
    needs_strings = False  # of `Decoder.candidates`

    def __init__(self, model: Any) -> None:
        self.device = model.fingerprint.device
        # Rounding depends on a matrix's shape, and output must not depend on the batch. A CPU is
        # as fast on one sentence at a time. A GPU is not, so it rounds far below the last digit
        # that is kept.
        self.model = model.float() if self.device.type == "cpu" else model.double()
        model.eval()

    def features(self) -> list[_core.Feature]:
        raise NotImplementedError

    def annotations(self, arrays: Arrays) -> list[_core.Annotation]:
        """One for each of `features`, from what `annotate` gave for a sentence."""
        raise NotImplementedError

    def effort(self, words: int) -> float:
        """The share of the pop limit that a sentence of this length can afford."""
        return 1

    def annotate(
        self, prepared: Sequence[Prepared], candidates: Sequence[_core.Candidates]
    ) -> list[Arrays]:
        """What the feature needs for each sentence, given `Decoder.candidates` of each."""
        spell = self.model.source_words.with_spellings
        sentences = [
            {
                **{
                    name: getattr(each.core, name)
                    for name in ("tags", "upos", "relations", "heads")
                },
                "words": spell(each.core.words, each.source.tree.words),
            }
            for each in prepared
        ]
        if self.device.type != "cpu":
            return self.annotate_together(sentences, candidates)
        torch.set_num_threads(1)  # the translator has a thread for each core that it may use
        pairs = zip(sentences, candidates, strict=True)
        return [self.annotate_together([sentence], [own])[0] for sentence, own in pairs]

    def annotate_together(
        self, sentences: Sequence[Arrays], candidates: Sequence[_core.Candidates]
    ) -> list[Arrays]:
        raise NotImplementedError
