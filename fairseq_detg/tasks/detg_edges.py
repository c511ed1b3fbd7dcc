"""The task that trains DETG and translates with the edge decoder. Its data is `WORK/data`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask, register_task
from omegaconf import MISSING

from fairseq_detg.corpus.aligned import AlignedCorpus
from fairseq_detg.corpus.conllu import read_trees
from fairseq_detg.corpus.text import read_parallel_lines
from fairseq_detg.decoder.generator import Generator, SystemDetokenizer, find_system
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.grammar.examples import load_edge_examples
from fairseq_detg.models.detg import Detg
from fairseq_detg.models.edge_inputs import Forest
from fairseq_detg.plugin.fixes import WholeBatches, launch_path
from fairseq_detg.tasks.edge_dataset import EdgeDataset, split_edges
from fairseq_detg.tasks.tree_dataset import OpenDictionary, TreeDataset


@dataclass
class DetgEdgesConfig(FairseqDataclass):
    data: str = field(default=MISSING, metadata={"help": "WORK/data, as `detg run` writes it"})
    context_window: int = field(
        default=1, metadata={"help": "words that DETG sees on either side of head and dependent"}
    )
    system: str = field(
        default="",
        metadata={
            "help": "system folder to translate with; by default the one in WORK/systems whose "
            "weights were tuned for the scorers in --path"
        },
    )
    rebuild_batches: bool = field(
        default=True, metadata={"help": "reshuffle each epoch; exact resuming depends on it"}
    )


@register_task("detg_edges", dataclass=DetgEdgesConfig)
class DetgEdgesTask(WholeBatches, FairseqTask):
    def __init__(self, cfg: DetgEdgesConfig) -> None:
        super().__init__(cfg)
        if cfg.context_window < 0:
            raise DetgError("the context window cannot be negative")
        self.folder = launch_path(cfg.data)
        self.corpus = AlignedCorpus.load(self.folder)
        self.vocabularies = self.corpus.vocabularies
        self.dictionary = OpenDictionary()
        self._model: Any = None
        self._generator: Generator | None = None

    @property
    def source_dictionary(self) -> OpenDictionary:
        return self.dictionary

    @property
    def target_dictionary(self) -> OpenDictionary:
        return self.dictionary

    def build_model(self, cfg: FairseqDataclass, from_checkpoint: bool = False) -> Any:
        # fairseq builds the model before it loads any data, and the model says how to encode it.
        self._model = super().build_model(cfg, from_checkpoint)
        return self._model

    def load_dataset(self, split: str, **kwargs: Any) -> None:
        is_for_training = split in ("train", "valid") and "task_cfg" not in kwargs
        self.datasets[split] = self._edges(split) if is_for_training else self._trees(split)

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> Generator:
        by_scorer = {model.scorer: model for model in models if model.scorer}
        if len(by_scorer) < sum(bool(model.scorer) for model in models):
            raise DetgError("--path names two checkpoints for the same scorer")
        named = launch_path(self.cfg.system) if self.cfg.system else None
        system = find_system(self.folder, set(by_scorer), named)
        self._generator = Generator(system, by_scorer, self.vocabularies, args.nbest)
        return self._generator

    def inference_step(
        self, generator: Generator, models: list[Any], sample: dict[str, Any], **kwargs: Any
    ) -> list[list[dict[str, Any]]]:
        return generator.generate(sample["trees"], self.dictionary.encode_words)

    def build_tokenizer(self, args: Any) -> Any:
        chosen = super().build_tokenizer(args)
        if chosen or not self._generator:
            return chosen
        return SystemDetokenizer(self._generator.translator.system.target_lang)

    def _edges(self, split: str) -> EdgeDataset:
        if not isinstance(self._model, Detg):
            raise DetgError("the task detg_edges trains only --arch detg")
        forest = Forest(self.corpus.arrays)
        edges = split_edges(forest, np.diff(self.corpus.arrays["link_offsets"]) > 0)[split]
        return EdgeDataset(forest, load_edge_examples(self.folder), edges, self._model.inputs)

    def _trees(self, split: str) -> TreeDataset:
        trees, references = self.folder / f"{split}.conllu", self.folder / f"{split}.ref"
        if not trees.exists():
            sets = ", ".join(sorted(path.stem for path in self.folder.glob("*.conllu")))
            raise FileError(self.folder, None, f"there is no set {split!r}, only: {sets}")
        parsed, words = list(read_trees(trees)), None
        if references.exists():
            words = [line.split() for line in read_parallel_lines(references, len(parsed), trees)]
        return TreeDataset(parsed, words, self.dictionary)
