"""Composes a run's settings from Hydra overrides, and checks them."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import cast

from hydra import compose, initialize_config_module
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairseq_detg import _core
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.experiment.config import NMT_FILES, RunConfig
from fairseq_detg.experiment.config_file import read_overrides
from fairseq_detg.limits import MAX_NBEST, MAX_SEED, MAX_SEGMENT_WORDS, MAX_THREADS

_PATHS = (
    "data",
    "source",
    "target",
    "work_dir",
    "parser",
    "lm.arpa",
    "lm.text",
    *(f"rescoring.{n}" for n in NMT_FILES),
)
_PLACES = ("detg.task.data", "joint_lm.task.data", "bilstm.task.data")  # filled in later
_RANGES = {
    "seed": (0, MAX_SEED),
    "threads": (0, MAX_THREADS),
    "max_pair_words": (1, MAX_SEGMENT_WORDS),
    "dev_size": (1, 1_000_000),
    "tuning.seed": (0, MAX_SEED),
    "gpus": (-1, 1024),
    "memory_gb": (0.001, 1e6),
    "rescoring.nbest": (1, MAX_NBEST),
    "lm.order": (1, _core.MAX_ORDER),
    "grammar.max_phrase_words": (1, _core.MAX_PHRASE_WORDS),
    "grammar.max_growth": (0, _core.MAX_PHRASE_WORDS),
    "grammar.rule_limit": (1, 2**31 - 1),
    "tuning.rounds": (0, 1000),
    "tuning.nbest": (1, MAX_NBEST),
    "tuning.restarts": (0, 10_000),
    "tuning.random_directions": (0, 1000),
}


def load_config(overrides: Sequence[str], file: Path | None = None) -> RunConfig:
    """The overrides win over the file's settings."""
    stored = read_overrides(file) if file else []
    paths, others = split_overrides([*(override for override, _ in stored), *overrides])
    try:
        return finish_config(_compose(others), paths)
    except DetgError as error:
        for count, (_, line) in enumerate(stored, 1):
            try:
                _checked(_compose(split_overrides([each for each, _ in stored[:count]])[1]))
            except DetgError as own:
                if file and str(own) == str(error):
                    raise FileError(file, line, str(error)) from error
        raise


def split_overrides(overrides: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Paths go round Hydra, which rejects spaces and most of Unicode, and expands ${...}."""
    split = [override.partition("=") for override in overrides]
    paths = {key: os.path.expanduser(value) for key, _, value in split if key in _PATHS}
    others = ["".join(parts) for parts in split if parts[0] not in _PATHS]
    return paths, [*(f"{key}=." for key in _PLACES), *others]


def finish_config(composed: DictConfig, paths: Mapping[str, str]) -> RunConfig:
    config = _checked(composed)
    for key, value in paths.items():
        *groups, name = key.split(".")
        setattr(reduce(getattr, groups, config), name, value)
    if [*map(bool, (config.data, config.source, config.target))] not in ([1, 0, 0], [0, 1, 1]):
        raise DetgError("either data=FOLDER is needed, or both source=FILE and target=FILE")
    if not config.work_dir:
        raise DetgError("work_dir=FOLDER is needed")
    if 0 < len(config.rescoring.files()) < len(NMT_FILES):
        raise DetgError(f"rescoring needs all of these: {', '.join(NMT_FILES)}")
    return config


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise DetgError(
            f"{name!r}: system.name and other names may hold only letters, digits and _ . + -"
        )


def bad_setting(error: Exception) -> DetgError:
    cause = f"{error}\n{error.__cause__ or ''}".split("Config search path")[0].strip()
    return DetgError(f"bad setting: {cause}")


def _compose(overrides: list[str]) -> DictConfig:
    try:
        with initialize_config_module("fairseq_detg.conf", version_base="1.3"):
            return compose("run", overrides)
    except (HydraException, OmegaConfBaseException) as error:
        raise bad_setting(error) from error


def _checked(composed: DictConfig) -> RunConfig:
    try:
        for key, (low, high) in _RANGES.items():
            if not low <= OmegaConf.select(composed, key) <= high:
                raise DetgError(f"{key} must be from {low} to {high}")
        config = cast(RunConfig, OmegaConf.to_object(composed))
        config.untuned_system()
    except (OmegaConfBaseException, ValueError) as error:
        raise bad_setting(error) from error
    check_name(config.system.name)
    columns = config.columns
    if columns and not (len(set(columns)) == len(columns) == 2 and min(columns) > 0):
        raise DetgError("columns must be two column numbers, as in columns=[2,1]")
    return config
