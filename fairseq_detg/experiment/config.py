"""The settings of `detg run`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from omegaconf import MISSING

from fairseq_detg.corpus.building import MAX_PAIR_WORDS
from fairseq_detg.decoder.system import SearchConfig, System
from fairseq_detg.grammar.tables import MEMORY_GB, GrammarConfig
from fairseq_detg.parallel import available_cores
from fairseq_detg.tuning.rounds import TuningConfig

NMT_FILES = ("checkpoint", "source_spm", "target_spm", "source_dict", "target_dict")


@dataclass
class Preset:
    name: str = MISSING
    grammar: str = MISSING
    features: list[str] = MISSING
    scorers: list[str] = MISSING
    split_unknown: bool = False


@dataclass
class LmConfig:
    order: int = 4
    arpa: str = ""  # a model to use instead of estimating one
    text: str = ""  # more target text to estimate it from


@dataclass
class RescoringConfig:
    checkpoint: str = ""  # of a fairseq translation model
    source_spm: str = ""
    target_spm: str = ""
    source_dict: str = ""
    target_dict: str = ""
    nbest: int = 100

    def files(self) -> dict[str, Path]:
        return {name: Path(getattr(self, name)) for name in NMT_FILES if getattr(self, name)}


@dataclass
class RunConfig:
    data: str = ""  # a folder, or a table of training pairs
    source: str = ""  # or else two files of them
    target: str = ""
    work_dir: str = ""
    source_lang: str = "zh"
    target_lang: str = "en"
    parser: str = ""  # Stanza, unless the training trees are supplied
    check_tags: bool = True
    include_examples: bool = False  # copy the training pairs into the system
    columns: list[int] = field(default_factory=list)  # a table's source and target, from 1
    max_pair_words: int = MAX_PAIR_WORDS
    dev_size: int = 1000  # pairs to hold out if there is no dev set
    seed: int = 1  # of alignment, and by default of tuning
    threads: int = 0  # 0 for all cores
    gpus: int = -1  # to train on; -1 for all there are
    memory_gb: float = MEMORY_GB  # for extracting rules
    system: Preset = field(default_factory=Preset)
    grammar: GrammarConfig = field(default_factory=GrammarConfig)
    lm: LmConfig = field(default_factory=LmConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
    tuning: TuningConfig = field(default_factory=TuningConfig)
    rescoring: RescoringConfig = field(default_factory=RescoringConfig)
    detg: dict[str, Any] = field(default_factory=dict)  # a config for fairseq-hydra-train
    joint_lm: dict[str, Any] = field(default_factory=dict)  # likewise, for the papers' joint models
    bilstm: dict[str, Any] = field(default_factory=dict)

    @property
    def cores(self) -> int:
        return self.threads or available_cores()

    def training_of(self, scorer: str) -> dict[str, Any]:
        config = {"detg": self.detg, "bilstm": self.bilstm}.get(scorer, self.joint_lm)
        return {**config, "model": {**config["model"], "_name": scorer}}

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
