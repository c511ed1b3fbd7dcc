"""What the tasks share: their data is `WORK/data`, and they translate with the decoder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import AMPOptimizer
from fairseq.tasks import FairseqTask
from omegaconf import II, MISSING
from torch import Tensor

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.models.architectures import build_scorer
from fairseq_detg.models.export import export
from fairseq_detg.parallel import shard_of
from fairseq_detg.storage import Array
from fairseq_detg.tasks.generator import Generator, find_system
from fairseq_detg.tasks.index_dataset import IndexDataset
from fairseq_detg.tasks.tree_dataset import OpenDictionary, TreeDataset
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.lines import read_parallel_lines
from fairseq_detg.text.tree import Tree
from fairseq_detg.translator import Translator

_MAX_HELD_OUT = 1000


def split_sentences(usable: Array) -> dict[str, Array]:
    """Dev has no links, so "valid" is a twentieth of the training sentences, at most 1,000."""
    sentences = np.flatnonzero(usable)
    if len(sentences) < 2:
        return {"train": sentences, "valid": sentences}
    valid = sentences[:: max(20, -(-len(sentences) // _MAX_HELD_OUT))]
    return {"train": np.setdiff1d(sentences, valid), "valid": valid}


@dataclass
class ScorerTaskConfig(FairseqDataclass):
    data: str = field(default=MISSING, metadata={"help": "WORK/data, as `detg run` writes it"})
    system: str = field(
        default="",
        metadata={
            "help": "system folder to translate with; by default the one in WORK/systems whose "
            "weights were tuned for the scorers in --path"
        },
    )
    parser: str = field(
        default="",
        metadata={"help": "for plain text; by default the one that the system remembers"},
    )
    glossary: str = field(default="", metadata={"help": "a TSV file of terms to enforce"})
    # fairseq-generate takes these options, and then ignores them.
    num_shards: int = II("dataset.num_shards")
    shard_id: int = II("dataset.shard_id")
    rebuild_batches: bool = field(
        default=True, metadata={"help": "reshuffle each epoch; exact resuming depends on it"}
    )
    split_batches: bool = field(
        default=False,
        metadata={"help": "the ranks share each batch, so updates do not depend on their number"},
    )


class ScorerTask(FairseqTask):
    grammar: str  # preferred if systems of both grammars fit the scorers
    model_class: type  # of the models that the task trains

    def __init__(self, cfg: ScorerTaskConfig, from_checkpoint: bool = False) -> None:
        super().__init__(cfg)
        self.folder = Path(cfg.data)
        self.corpus = AlignedCorpus.load(self.folder)
        self.vocabularies = self.corpus.vocabularies
        self.has_links = np.diff(self.corpus.link_offsets) > 0
        self.dictionary = OpenDictionary()
        self._model: Any = None
        self._generator: Generator | None = None
        self._typed: list[Tree] = []

    @classmethod
    def check_model(cls, model: Any) -> None:
        if not isinstance(model, cls.model_class):
            raise DetgError(f"this task cannot train the architecture {model.scorer}")

    def examples(self, split: str, model: Any) -> FairseqDataset:
        """The training examples of the split "train" or "valid"."""
        raise NotImplementedError

    @property
    def source_dictionary(self) -> OpenDictionary:
        return self.dictionary

    @property
    def target_dictionary(self) -> OpenDictionary:
        return self.dictionary

    def build_model(self, cfg: FairseqDataclass, from_checkpoint: bool = False) -> Any:
        # fairseq builds the model before it loads any data, and the model says how to encode it.
        self._model = build_scorer(cfg, self.vocabularies, from_checkpoint)
        return self._model

    def load_dataset(self, split: str, **kwargs: Any) -> None:
        if split in ("train", "valid") and "task_cfg" not in kwargs:
            self.check_model(self._model)
            self.datasets[split] = self.examples(split, self._model)
        else:
            self.datasets[split] = self._trees(split)

    def get_batch_iterator(self, dataset: IndexDataset, **options: Any) -> Any:
        if self.cfg.split_batches:
            dataset.batch_parts = options.get("num_shards", 1)
            options["grouped_shuffling"] = True  # keeps the parts of a batch together
        return super().get_batch_iterator(dataset, **options)

    def train_step(
        self,
        sample: dict[str, Any],
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> tuple[Tensor, int, dict[str, Any]]:
        """Unlike fairseq's own step, this supports mixed precision on any device."""
        model.train()
        model.set_num_updates(update_num)
        is_mixed = isinstance(optimizer, AMPOptimizer)
        with torch.autocast(sample["id"].device.type, torch.float16, enabled=is_mixed):
            loss, sample_size, log = criterion(model, sample)
        optimizer.backward(loss * 0 if ignore_grad else loss)
        return loss, sample_size, log

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> Generator:
        by_scorer = {model.scorer: model for model in models if model.scorer}
        if len(by_scorer) < sum(bool(model.scorer) for model in models):
            raise DetgError("--path names two checkpoints for the same scorer")
        named = Path(self.cfg.system) if self.cfg.system else None
        system = find_system(self.folder, set(by_scorer), self.grammar, named)
        glossary = Path(self.cfg.glossary) if self.cfg.glossary else None
        networks = {name: export(model) for name, model in by_scorer.items()}
        translator = Translator.load(
            system, parser=self.cfg.parser, glossary=glossary, networks=networks
        )
        self._generator = Generator(translator, self.vocabularies, args.nbest)
        return self._generator

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Any
    ) -> tuple[list[Tensor], list[int]]:
        assert self._generator, "fairseq builds it before it reads any input"
        self._typed = list(self._generator.reader.trees(lines))
        return [], []

    def build_dataset_for_inference(self, *_: Any, **__: Any) -> TreeDataset:
        return TreeDataset(self._typed, None, self.dictionary)

    def inference_step(
        self, generator: Generator, models: list[Any], sample: dict[str, Any], **kwargs: Any
    ) -> list[list[dict[str, Any]]]:
        if "trees" in sample:
            trees = list(generator.reader.trees(sample["trees"]))
        else:
            trees = [self._typed[index] for index in sample["net_input"]["src_lengths"].tolist()]
        return generator.generate(trees, self.dictionary.encode_words)

    def build_tokenizer(self, args: Any) -> Any:
        return super().build_tokenizer(args) or self._generator

    def _trees(self, split: str) -> TreeDataset:
        trees, references = self.folder / f"{split}.conllu", self.folder / f"{split}.ref"
        if not trees.exists():
            sets = ", ".join(sorted(path.stem for path in self.folder.glob("*.conllu")))
            raise FileError(self.folder, None, f"there is no set {split!r}, only: {sets}")
        parsed, words = list(read_trees(trees)), None
        if not parsed:
            raise FileError(trees, None, "there are no trees to translate")
        if references.exists():
            words = [line.split() for line in read_parallel_lines(references, len(parsed), trees)]
        return TreeDataset(
            parsed,
            words,
            self.dictionary,
            shard_of(len(parsed), self.cfg.shard_id, self.cfg.num_shards),
        )
