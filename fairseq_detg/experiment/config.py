"""The settings of `detg run`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairseq_detg import _core
from fairseq_detg.corpus.building import MAX_PAIR_WORDS
from fairseq_detg.decoder.system import SearchConfig, System
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.experiment.config_file import read_overrides
from fairseq_detg.grammar.tables import GrammarConfig
from fairseq_detg.limits import MAX_NBEST, MAX_SEED, MAX_SEGMENT_WORDS, MAX_THREADS
from fairseq_detg.tuning.rounds import TuningConfig

_PATHS = ("data", "source", "target", "work_dir", "parser", "lm.arpa", "lm.text")
_PLACES = ("detg.task.data", "joint_lm.task.data", "bilstm.task.data")  # filled in later
_RANGES = {
    "seed": (0, MAX_SEED),
    "threads": (0, MAX_THREADS),
    "max_pair_words": (1, MAX_SEGMENT_WORDS),
    "dev_size": (1, 1_000_000),
    "lm.order": (1, _core.MAX_ORDER),
    "grammar.max_phrase_words": (1, _core.MAX_PHRASE_WORDS),
    "grammar.max_growth": (0, _core.MAX_PHRASE_WORDS),
    "grammar.rule_limit": (1, 2**31 - 1),
    "tuning.rounds": (0, 1000),
    "tuning.nbest": (1, MAX_NBEST),
    "tuning.restarts": (0, 10_000),
    "tuning.random_directions": (0, 1000),
}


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
class RunConfig:
    data: str = ""  # a folder, or a table of training pairs
    source: str = ""  # or else two files of them
    target: str = ""
    work_dir: str = ""
    source_lang: str = "zh"
    target_lang: str = "en"
    parser: str = ""  # Stanza, unless the training trees are supplied
    check_tags: bool = True
    columns: list[int] = field(default_factory=list)  # a table's source and target, from 1
    max_pair_words: int = MAX_PAIR_WORDS
    dev_size: int = 1000  # pairs to hold out if there is no dev set
    seed: int = 1  # of alignment and tuning
    threads: int = 0  # 0 for all cores
    system: Preset = field(default_factory=Preset)
    grammar: GrammarConfig = field(default_factory=GrammarConfig)
    lm: LmConfig = field(default_factory=LmConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
    tuning: TuningConfig = field(default_factory=TuningConfig)
    detg: dict[str, Any] = field(default_factory=dict)  # a config for fairseq-hydra-train
    joint_lm: dict[str, Any] = field(default_factory=dict)  # likewise, for the papers' joint models
    bilstm: dict[str, Any] = field(default_factory=dict)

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


def load_config(overrides: Sequence[str], file: Path | None = None) -> RunConfig:
    """The overrides win over the file's settings."""
    stored = read_overrides(file) if file else []
    try:
        config = _compose([*(override for override, _ in stored), *overrides])
    except DetgError as error:
        for count, (_, line) in enumerate(stored, 1):
            try:
                _compose([override for override, _ in stored[:count]])
            except DetgError as own:
                if file and str(own) == str(error):
                    raise FileError(file, line, str(error)) from error
        raise
    if bool(config.data) == bool(config.source or config.target) or bool(config.source) != bool(
        config.target
    ):
        raise DetgError("either data=FOLDER is needed, or both source=FILE and target=FILE")
    if not config.work_dir:
        raise DetgError("work_dir=FOLDER is needed")
    return config


def _compose(overrides: Sequence[str]) -> RunConfig:
    # Hydra's grammar rejects spaces and most of Unicode, and it expands ${...}: paths go round it.
    split = [override.partition("=") for override in overrides]
    others = ["".join(parts) for parts in split if parts[0] not in _PATHS]
    try:
        with initialize_config_module("fairseq_detg.conf", version_base="1.3"):
            composed = compose("run", [*(f"{key}=." for key in _PLACES), *others])
        for key, (low, high) in _RANGES.items():
            if not low <= OmegaConf.select(composed, key) <= high:
                raise DetgError(f"{key} must be from {low} to {high}")
        config = cast(RunConfig, OmegaConf.to_object(composed))
        config.untuned_system()
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = f"{error}\n{error.__cause__ or ''}".split("Config search path")[0].strip()
        raise DetgError(f"bad setting: {cause}") from error
    for key, _, value in split:
        if key in _PATHS:
            *groups, name = key.split(".")
            setattr(reduce(getattr, groups, config), name, os.path.expanduser(value))
    if not re.fullmatch(r"\w[\w.+-]*", config.system.name):
        raise DetgError("system.name may hold only letters, digits and _ . + -")
    if config.columns and not (
        len(set(config.columns)) == len(config.columns) == 2 and min(config.columns) > 0
    ):
        raise DetgError("columns must be two column numbers, as in columns=[2,1]")
    return config
