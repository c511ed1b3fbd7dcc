"""What a scorer is, and the registry of scorers."""

from collections.abc import Sequence
from typing import Any

from fairseq_detg import _core
from fairseq_detg.decoder.features import Feature
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.registry import Registry
from fairseq_detg.text.corpus import AlignedCorpus


class Scorer(Feature):
    """Its network is the fairseq architecture of the same name."""

    config_group = "joint_lm"  # the settings of `detg run` that it is trained with
    reads_edge_examples = False  # in training
    needs_strings = False  # of `Decoder.candidates`

    @classmethod
    def files(cls) -> tuple[str, ...]:
        return (f"{cls.name}.pt",)

    @classmethod
    def training_config(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The config for fairseq-hydra-train, given the settings of its group."""
        return {**settings, "model": {**settings["model"], "_name": cls.name}}

    @classmethod
    def count_examples(cls, corpus: AlignedCorpus) -> int:
        """In the unit of a batch's size. The schedule is fitted to it."""
        return len(corpus.target) + len(corpus.target_offsets)

    def beam_fraction(self, words: int) -> float:
        """The share of the pop limit that a sentence of this length can afford."""
        return 1

    def annotate(
        self, prepared: Sequence[Prepared], candidates: Sequence[_core.Candidates]
    ) -> None:
        """Attaches to each sentence what its core features need: see `Sentence.attach`."""
        raise NotImplementedError


_PACKAGE = "fairseq_detg.decoder.scorers"
SCORERS = Registry(
    "scorer",
    Scorer,
    {
        "detg": f"{_PACKAGE}.built_in:DetgScorer",
        "nnjm": f"{_PACKAGE}.built_in:NnjmScorer",
        "generic_cnn": f"{_PACKAGE}.built_in:GenericCnnScorer",
        "tagcnn": f"{_PACKAGE}.built_in:TagCnnScorer",
        "tagcnn_dep": f"{_PACKAGE}.built_in:TagCnnDepScorer",
        "incnn": f"{_PACKAGE}.built_in:InCnnScorer",
        "bilstm": f"{_PACKAGE}.built_in:BilstmScorer",
    },
)
register_scorer = SCORERS.register
