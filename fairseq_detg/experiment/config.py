"""The settings of `detg run`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairseq_detg import _core
from fairseq_detg.decoder.system import SearchConfig, System
from fairseq_detg.errors import DetgError
from fairseq_detg.grammar.tables import GrammarConfig
from fairseq_detg.tuning.mert import TuningConfig

_PATHS = ("data", "work_dir", "lm.arpa")
_PLACES = ("data", "work_dir", "detg.task.data", "joint_lm.task.data")  # filled in later
_RANGES = {
    "seed": (0, 2**31 - 1),
    "threads": (0, 1024),
    "lm.order": (1, _core.MAX_ORDER),
    "grammar.max_phrase_words": (1, _core.MAX_PHRASE_WORDS),
    "grammar.max_growth": (0, _core.MAX_PHRASE_WORDS),
    "grammar.rule_limit": (1, 2**31 - 1),
    "tuning.rounds": (0, 1000),
    "tuning.nbest": (1, 100_000),
    "tuning.restarts": (0, 10_000),
    "tuning.random_directions": (0, 1000),
}


@dataclass
class Preset:
    name: str = MISSING
    grammar: str = MISSING
    features: list[str] = MISSING
    scorers: list[str] = MISSING


@dataclass
class LmConfig:
    order: int = 4
    arpa: str = ""  # a model to use instead of estimating one


@dataclass
class RunConfig:
    data: str = MISSING
    work_dir: str = MISSING
    source_lang: str = "zh"
    target_lang: str = "en"
    seed: int = 1  # of alignment and tuning
    threads: int = 0  # 0 for all cores
    system: Preset = field(default_factory=Preset)
    grammar: GrammarConfig = field(default_factory=GrammarConfig)
    lm: LmConfig = field(default_factory=LmConfig)
    search: SearchConfig = field(default_factory=SearchConfig)
    tuning: TuningConfig = field(default_factory=TuningConfig)
    detg: dict[str, Any] = field(default_factory=dict)  # a config for fairseq-hydra-train
    joint_lm: dict[str, Any] = field(default_factory=dict)  # likewise, for every joint model

    def untuned_system(self) -> System:
        preset = self.system
        parts = preset.grammar, preset.features, preset.scorers
        return System(self.source_lang, self.target_lang, *parts, self.search)


ConfigStore.instance().store("run_schema", RunConfig)


def load_config(overrides: Sequence[str]) -> RunConfig:
    # Hydra's grammar rejects spaces and most of Unicode, and it expands ${...}: paths go round it.
    split = [override.partition("=") for override in overrides]
    paths = {key: value for key, _, value in split if key in _PATHS}
    others = ["".join(parts) for parts in split if parts[0] not in _PATHS]
    for key in ("data", "work_dir"):
        if not paths.get(key):
            raise DetgError(f"{key}=FOLDER is needed")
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
    config.data, config.work_dir = paths["data"], paths["work_dir"]
    config.lm.arpa = paths.get("lm.arpa", "")
    if not re.fullmatch(r"\w[\w.+-]*", config.system.name):
        raise DetgError("system.name may hold only letters, digits and _ . + -")
    return config
