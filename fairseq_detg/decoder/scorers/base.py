"""What a scorer is, and the registry of scorers."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairseq_detg import _core
from fairseq_detg.decoder.features import Feature
from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.scorers.source_tree import SourceTree
from fairseq_detg.decoder.second_pass import PrefixReader
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.registry import Registry
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.vocabulary import Vocabularies


class Scorer(Feature):
    """Runs the export of a model that fairseq has trained under the same name."""

    # The model's class, as "module:Class". Without it, the one that fairseq has under this name.
    architecture = ""
    config_group = "joint_lm"  # the settings of `detg run` that it is trained with
    reads_edge_examples = False  # whether training needs the strings of the edges
    needs_candidates = True  # whether `annotate` is called; otherwise `prepare` does all
    needs_strings = False  # whether `Candidates` must list the target strings
    stored_in_half = False  # whether `detg run` keeps its checkpoint in fp16
    # The values that a second pass corrects, each with the n-gram model's share in its estimate.
    estimated: Mapping[str, float] = {}
    word_cost = 0.0  # about what its first weights charge for a word; tuning starts by refunding it

    def __init__(self, network: Network, vocabularies: Vocabularies) -> None:
        self.network, self.vocabularies = network, vocabularies
        self.source_words, self.target_words = network.shortlists(vocabularies)

    @classmethod
    def checkpoint_file(cls) -> str:
        return f"{cls.name}.pt"

    @classmethod
    def network_file(cls) -> str:
        return f"{cls.name}.bin"

    @classmethod
    def files(cls) -> tuple[str, ...]:
        return (cls.checkpoint_file(), cls.network_file())

    @classmethod
    def training_config(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """The config for fairseq-hydra-train, given the settings of its group."""
        return {**settings, "model": {**settings["model"], "_name": cls.name}}

    @classmethod
    def count_examples(cls, corpus: AlignedCorpus) -> int:
        """The size of an epoch, in the unit of a batch's size. The schedule is fitted to it."""
        return len(corpus.target) + len(corpus.target_offsets)

    def beam_fraction(self, words: int) -> float:
        """The share of the pop limit that a sentence of this length can afford."""
        return 1

    def prefix_reader(self, sentence: Prepared) -> PrefixReader:
        """For the second pass, if any values are `estimated`. It has a column for each."""
        raise NotImplementedError

    def annotate(
        self, prepared: Sequence[Prepared], candidates: Sequence[_core.Candidates]
    ) -> None:
        """Attaches to each sentence what its core features need.

        Rounding depends on a matrix's shape, so sentences go one by one. That keeps a translation
        independent of its batch, and costs a CPU little.
        """
        for sentence, own in zip(prepared, candidates, strict=True):
            if not len(sentence.core.words):
                continue
            tree = SourceTree.of(sentence.core)
            words = self.source_words.with_spellings(tree.words, sentence.source.tree.words)
            annotations = self.annotations(tree._replace(words=words), own)
            for feature, annotation in zip(self.core_features(), annotations, strict=True):
                sentence.core.attach(feature, annotation)

    def annotations(self, tree: SourceTree, candidates: _core.Candidates) -> list[_core.Annotation]:
        """One for each core feature. The word ids in `tree` also tell unknown words apart."""
        raise NotImplementedError


_PACKAGE = "fairseq_detg.decoder.scorers"
BUILT_IN = {
    "detg": f"{_PACKAGE}.detg:DetgScorer",
    "nnjm": f"{_PACKAGE}.joint:NnjmScorer",
    "generic_cnn": f"{_PACKAGE}.joint:GenericCnnScorer",
    "tagcnn": f"{_PACKAGE}.joint:TagCnnScorer",
    "tagcnn_dep": f"{_PACKAGE}.joint:TagCnnDepScorer",
    "incnn": f"{_PACKAGE}.joint:InCnnScorer",
    "bilstm": f"{_PACKAGE}.joint:BilstmScorer",
    "prefix": f"{_PACKAGE}.prefix:PrefixScorer",
}
SCORERS = Registry("scorer", Scorer, BUILT_IN)
register_scorer = SCORERS.register
