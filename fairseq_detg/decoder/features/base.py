"""What a feature is, and the registry of features."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.registry import Extension, Registry
from fairseq_detg.storage import Folder
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.vocabulary import Vocabularies


class Feature(Extension):
    """Gives one or more values to every translation. One instance serves all threads."""

    grammar: str | None = None  # the only one that it works with, if there is such a limit
    counts_words = False  # whether it has the value `target_words`, which only one feature may

    def __init__(self, folder: Folder, vocabularies: Vocabularies) -> None:
        """`folder / NAME` gives one of the system's files."""
        self.vocabularies = vocabularies

    @classmethod
    def files(cls) -> tuple[str, ...]:
        """The names of its files in a system."""
        return ()

    @classmethod
    def train(cls, corpus: AlignedCorpus, folder: Path) -> None:
        """Writes those files. `detg run` calls this once for each corpus."""

    def prepare(self, sentences: Sequence[Prepared]) -> None:
        """Runs once before any search of these sentences, and may add to their `annotations`."""

    def core_features(self) -> list[_core.Feature]:
        """What search calls. `RuleFeature` and `HypothesisFeature` provide this."""
        raise NotImplementedError


_PACKAGE = "fairseq_detg.decoder.features"
FEATURES = Registry(
    "feature",
    Feature,
    {
        "edge_probabilities": f"{_PACKAGE}.counts:EdgeProbabilities",
        "phrase_probabilities": f"{_PACKAGE}.counts:PhraseProbabilities",
        "fragment_probabilities": f"{_PACKAGE}.counts:FragmentProbabilities",
        "shell_probabilities": f"{_PACKAGE}.counts:ShellProbabilities",
        "piece_counts": f"{_PACKAGE}.counts:PieceCounts",
        "edge_counts": f"{_PACKAGE}.counts:EdgeCounts",
        "fragment_counts": f"{_PACKAGE}.counts:FragmentCounts",
        "span_counts": f"{_PACKAGE}.counts:SpanCounts",
        "rarity": f"{_PACKAGE}.counts:Rarity",
        "word_order": f"{_PACKAGE}.word_order:WordOrder",
        "word_choice": f"{_PACKAGE}.word_choice:WordChoice",
        "language_model": f"{_PACKAGE}.language_model:LanguageModelFeature",
    },
)
register_feature = FEATURES.register
