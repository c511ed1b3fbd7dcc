"""Turns what Hydra composed into a checked RunConfig."""

import os
from collections.abc import Sequence
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from hydra.core.hydra_config import HydraConfig
from msgspec import Meta
from omegaconf import DictConfig, OmegaConf, open_dict

from fairseq_detg import _core
from fairseq_detg.errors import DetgError
from fairseq_detg.pipeline.settings.checks import check_config, check_machine
from fairseq_detg.pipeline.settings.checks import check_name as check_name
from fairseq_detg.pipeline.settings.composition import Application, Composition
from fairseq_detg.pipeline.settings.schema import PATHS, TRAINING_GROUPS, RunConfig

T = TypeVar("T")

# For the settings whose classes belong to other packages.
_RANGES = {
    "grammar.max_phrase_words": Meta(ge=1, le=_core.MAX_PHRASE_WORDS),
    "grammar.max_growth": Meta(ge=0, le=_core.MAX_PHRASE_WORDS),
    "grammar.max_rare_rules": Meta(ge=0, le=2**62),
    "grammar.rule_limit": Meta(ge=1, le=2**31 - 1),
}


def load_config(overrides: Sequence[str], file: Path | None = None) -> RunConfig:
    """The settings of one run in this process. The overrides win over the file's settings."""

    def load(app: Application) -> RunConfig:
        if app.needs_launcher:
            raise DetgError("only `detg run` takes a launcher, a sweeper or hydra.mode=MULTIRUN")
        config = preview(app.config)
        check_machine(config, config.gpus)
        return config

    return Composition(overrides, file).use(load)


def preview(composed: DictConfig, number: int = 0) -> RunConfig:
    """What a job will get, worked out before it starts, while Hydra's own node is still there."""
    hydra, current = composed.hydra, HydraConfig.instance()
    hydra.job.num, hydra.job.id, hydra.runtime.output_dir = number, number, hydra.runtime.cwd
    settings = composed.copy()
    with open_dict(settings):
        del settings["hydra"]
    before = current.cfg
    current.set_config(composed)
    try:
        return to_run_config(settings)
    finally:
        current.cfg = before


def to_run_config(settings: DictConfig) -> RunConfig:
    for group in TRAINING_GROUPS:
        if OmegaConf.select(settings, f"{group}.task") is not None:
            OmegaConf.update(settings, f"{group}.task.data", ".")  # training fills it in
    values = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
    assert isinstance(values, dict)
    # A key added with + is either a variable for other settings to refer to, or a mistake.
    unresolved = OmegaConf.to_yaml(settings)
    known = get_type_hints(RunConfig)
    used = {str(k): v for k, v in values.items() if k in known or f"${{{k!s}" not in unresolved}
    try:
        config = _build(RunConfig, used, "")
        config.untuned_system()
    except ValueError as error:
        raise DetgError(f"bad setting: {error}") from error
    check_config(config)
    return config


def _build(kind: type[T], values: dict[str, Any], prefix: str) -> T:
    """A setting that is null or deleted has its class's default."""
    hints, arguments = get_type_hints(kind, include_extras=True), {}
    for name, value in values.items():
        key = f"{prefix}{name}"
        if name not in hints:
            known = ", ".join(f"{prefix}{each}" for each in hints)
            raise DetgError(f"there is no setting {key}, only {known}")
        if isinstance(hint := hints[name], type) and is_dataclass(hint):
            arguments[name] = _build(hint, value, f"{key}.")
        elif value is not None:
            arguments[name] = _converted(key, value, hint)
    return kind(**arguments)


def _converted(key: str, value: Any, hint: Any) -> Any:
    if key in _RANGES:
        hint = Annotated[hint, _RANGES[key]]
    try:
        value = msgspec.convert(value, hint, strict=False)
    except msgspec.ValidationError as error:
        if get_origin(hint) is not Annotated:
            raise DetgError(f"bad setting: {key}: {error}") from error
        bounds = get_args(hint)[-1]
        raise DetgError(f"{key} must be from {bounds.ge} to {bounds.le}") from error
    return os.path.expanduser(value) if key in PATHS else value
