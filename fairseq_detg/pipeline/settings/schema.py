"""The settings of `detg run`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from hydra.core.config_store import ConfigStore
from msgspec import Meta
from omegaconf import MISSING

from fairseq_detg import _core
from fairseq_detg.decoder.scorers import SCORERS
from fairseq_detg.decoder.system import SearchConfig, System
from fairseq_detg.limits import MAX_NBEST, MAX_SEED, MAX_SEGMENT_WORDS, MAX_THREADS
from fairseq_detg.parallel import available_cores
from fairseq_detg.training.corpus.building import MAX_PAIR_WORDS
from fairseq_detg.training.rules import MEMORY_GB, GrammarConfig
from fairseq_detg.training.tuning.rounds import TuningConfig

NMT_FILES = ("checkpoint", "source_spm", "target_spm", "source_dict", "target_dict")
TRAINING_GROUPS = ("detg", "joint_lm", "bilstm", "prefix")
PATHS = (
    *("data", "source", "target", "work_dir", "lm.arpa", "lm.text"),
    *(f"rescoring.{name}" for name in NMT_FILES),
)
# These are never numbers or lists, whatever they look like.
TEXTS = (*PATHS, "parser", "source_lang", "target_lang", "system.name")

# Hydra lets these settings be null. Loading turns that into "", so no other code meets None.
if TYPE_CHECKING:
    OptionalText = str
else:
    OptionalText = str | None


@dataclass
class Preset:
    name: str = MISSING
    grammar: str = MISSING
    features: list[str] = MISSING
    scorers: list[str] = MISSING
    split_unknown: bool = False
    default_parser: str = "stanza"  # for training text, if `parser` names none
    distil_parser: bool = False  # learn a small parser from the training trees, and use it for text


@dataclass
class LmConfig:
    order: Annotated[int, Meta(ge=1, le=_core.MAX_ORDER)] = 4
    arpa: OptionalText = ""  # a model to use instead of estimating one
    text: OptionalText = ""  # more target text to estimate it from


@dataclass
class RescoringConfig:
    checkpoint: OptionalText = ""  # of a fairseq translation model
    source_spm: OptionalText = ""
    target_spm: OptionalText = ""
    source_dict: OptionalText = ""
    target_dict: OptionalText = ""
    nbest: Annotated[int, Meta(ge=1, le=MAX_NBEST)] = 100

    def files(self) -> dict[str, Path]:
        return {name: Path(getattr(self, name)) for name in NMT_FILES if getattr(self, name)}


@dataclass
class RunConfig:
    data: OptionalText = ""  # a folder, or a table of training pairs
    source: OptionalText = ""  # or else two files of them
    target: OptionalText = ""
    work_dir: OptionalText = ""
    source_lang: str = "zh"
    target_lang: str = "en"
    parser: OptionalText = ""  # the preset's default, unless the training trees are supplied
    check_tags: bool = True
    include_examples: bool = False  # copy the training pairs into the system
    columns: list[int] = field(default_factory=list)  # a table's source and target, from 1
    max_pair_words: Annotated[int, Meta(ge=1, le=MAX_SEGMENT_WORDS)] = MAX_PAIR_WORDS
    dev_size: Annotated[int, Meta(ge=1, le=1_000_000)] = 1000  # to hold out if there is no dev set
    seed: Annotated[int, Meta(ge=0, le=MAX_SEED)] = 1  # of alignment, and by default of tuning
    threads: Annotated[int, Meta(ge=0, le=MAX_THREADS)] = 0  # 0 for all cores
    gpus: Annotated[int, Meta(ge=-1, le=1024)] = -1  # to train on; -1 for all there are
    minutes: Annotated[float, Meta(ge=0, le=1_000_000)] = 0  # of training; 0 for a fixed schedule
    memory_gb: Annotated[float, Meta(ge=0.001, le=1_000_000)] = MEMORY_GB  # for extracting rules
    system: Preset = field(default_factory=Preset)
    grammar: GrammarConfig = field(default_factory=GrammarConfig)
    lm: LmConfig = field(default_factory=LmConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
    tuning: TuningConfig = field(default_factory=TuningConfig)
    rescoring: RescoringConfig = field(default_factory=RescoringConfig)
    detg: dict[str, Any] = field(default_factory=dict)  # a config for fairseq-hydra-train
    joint_lm: dict[str, Any] = field(default_factory=dict)  # likewise, for the papers' joint models
    bilstm: dict[str, Any] = field(default_factory=dict)
    prefix: dict[str, Any] = field(default_factory=dict)

    @property
    def cores(self) -> int:
        return self.threads or available_cores()

    def training_of(self, scorer: str) -> dict[str, Any]:
        return SCORERS[scorer].training_config(getattr(self, SCORERS[scorer].config_group))

    def untuned_system(self) -> System:
        preset = self.system
        parts = preset.grammar, preset.features, preset.scorers
        return System(
            self.source_lang,
            self.target_lang,
            *parts,
            self.search,
            split_unknown=preset.split_unknown,
        )


ConfigStore.instance().store("run_schema", RunConfig)
