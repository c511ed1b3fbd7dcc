"""Hands the command line's overrides and a file's settings to Hydra, which composes them."""

import logging
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import yaml
from hydra import version
from hydra._internal.hydra import Hydra
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.pipeline.settings.file import ConfigFile, read_config_file
from fairseq_detg.pipeline.settings.overrides import for_hydra, parse, quoted
from fairseq_detg.pipeline.settings.schema import TRAINING_GROUPS
from fairseq_detg.pipeline.settings.search_path import Loader, UserFolder

T = TypeVar("T")

PRIMARY = "run_primary"
LAUNCH = "run_launch"

_SEARCH_PATH = "hydra.searchpath"
_NEEDED = ("data=", "source=", "target=", "work_dir=")
_CHOSEN_GROUPS = ("system", *TRAINING_GROUPS, "hydra/launcher", "hydra/sweeper")


def searching(folder: Path) -> str:
    """The override that adds a folder of configs to Hydra's search path."""
    return f"{_SEARCH_PATH}=[{quoted(f'{UserFolder.scheme()}://{folder.absolute()}')}]"


@contextmanager
def bad_settings(*also: type[Exception]) -> Iterator[None]:
    """Turns Hydra's errors into messages."""
    kinds: tuple[type[Exception], ...] = (HydraException, OmegaConfBaseException, yaml.YAMLError)
    kinds += also
    try:
        yield
    except kinds as error:
        cause = f"{error}\n{error.__cause__ or ''}".split("Config search path")[0].strip()
        if "Could not find 'hydra/launcher/submitit" in cause:
            cause += "\nThe submitit launchers come with the slurm extra: fairseq-detg[slurm]"
        raise DetgError(f"bad setting: {cause}") from error


class Composition:
    """The overrides win over the file's settings. Nothing is composed until it is asked for."""

    def __init__(self, overrides: Sequence[str], file: Path | None, multirun: bool = False) -> None:
        self._given, self._multirun = overrides, multirun
        self._file = read_config_file(file) if file else None

    def use(self, action: Callable[["Application"], T]) -> T:
        """An error that comes from the file is raised with the line that brings it about."""

        def attempt(file: ConfigFile | None) -> T:
            with bad_settings(ValueError):  # as for system=null, or a group's file in Latin-1
                return action(Application(self._given, file, self._multirun))

        def fails_alike(file: ConfigFile, count: int) -> bool:
            """With the file's first settings, and those without which every attempt would fail."""
            places = [each for each in file.overrides[count:] if each.startswith(_NEEDED)]
            try:
                attempt(replace(file, overrides=[*file.overrides[:count], *places]))
            except DetgError as other:
                return str(other) == message
            return False

        try:
            return attempt(self._file)
        except DetgError as error:
            file, message = self._file, str(error)
            if not file or fails_alike(replace(file, defaults=None), 0):
                raise
            count = bisect_left(range(len(file.overrides)), True, key=partial(fails_alike, file))
            line = file.lines[count - 1] if count else file.defaults_line
            raise FileError(file.path, line, message) from error

    def show_config(self, part: str, package: str | None, resolve: bool) -> None:
        app = self._composable()
        with bad_settings():
            app.hydra.show_cfg(PRIMARY, app.overrides, part, package, resolve)

    def show_info(self, topic: str) -> None:
        """Hydra prints this through the root logger, which it takes over."""
        app, root = self._composable(), logging.getLogger()
        handlers, level, root.handlers = root.handlers, root.level, []
        try:
            with bad_settings():
                app.hydra.show_info(topic, PRIMARY, app.overrides, app.mode)
        finally:
            root.handlers = handlers
            root.setLevel(level)

    def _composable(self) -> "Application":
        return self.use(lambda app: app)


class Application:
    """Hydra, set up as `hydra.main` would do it but without reading `sys.argv`."""

    def __init__(self, given: Sequence[str], file: ConfigFile | None, multirun: bool) -> None:
        version.setbase("1.3")
        stored = file.overrides if file else []
        searches = [each for each in (*given, *stored) if _is_search(each)]
        if file and file.defaults is not None:
            searches.append(searching(file.path.parent))
        self.loader = Loader([place for each in searches for place in _places(each)])
        self.hydra = Hydra("detg", self.loader)
        # Hydra makes the run's folder and saves its configs there. The work folder has all that.
        self.loader.generate(LAUNCH, {"hydra": {"run": {"dir": "."}, "output_subdir": None}})

        self._prepare(given, file, multirun)
        try:
            self.config = self._compose()
            mode = self.config.hydra.mode
        except HydraException:
            # A sweep cannot be composed as one run, but the settings may ask for MULTIRUN.
            mode = None if multirun else self.hydra.get_mode(PRIMARY, self.overrides)
            if mode != RunMode.MULTIRUN:
                raise
        if mode == RunMode.MULTIRUN and not multirun:
            self._prepare(given, file, multirun=True)
            self.config = self._compose()

    @property
    def needs_launcher(self) -> bool:
        """Hydra itself would ignore a launcher or a sweeper without --multirun."""
        plugins = self.config.hydra.launcher, self.config.hydra.sweeper
        are_basic = all(each._target_.startswith("hydra._internal.") for each in plugins)
        return self.mode == RunMode.MULTIRUN or not are_basic

    def _compose(self) -> DictConfig:
        return self.hydra.compose_config(PRIMARY, self.overrides, self.mode)

    def _prepare(self, given: Sequence[str], file: ConfigFile | None, multirun: bool) -> None:
        self.mode = RunMode.MULTIRUN if multirun else RunMode.RUN
        stored = [each for each in file.overrides if not _is_search(each)] if file else []
        if file and file.defaults is not None:
            stored = self._store_primary(file.defaults, for_hydra(stored, multirun))
        else:
            self.loader.generate(PRIMARY, {"defaults": ["run"]})
        others = [each for each in given if not _is_search(each)]
        self.overrides = for_hydra([*stored, *others], multirun)

    def _store_primary(self, defaults: list[Any], settings: list[str]) -> list[str]:
        """A file with a defaults list is Hydra's primary config, so `_self_` has its say.

        Returns the settings that only an override can express: sweeps, deletions and groups.
        """
        body, left = OmegaConf.create(), []
        for setting in settings:
            parsed = parse(setting)
            is_group = self.loader.repository.group_exists(parsed.key_or_group)
            if is_group or parsed.is_sweep_override() or parsed.is_delete():
                left.append(setting)
            else:
                OmegaConf.update(body, parsed.key_or_group, parsed.value())
        own = [entry for entry in defaults if entry not in ("run_schema", LAUNCH)]  # `run` has them
        entries = sorted(map(_overriding, own), key=_is_override)
        if "_self_" not in entries:
            entries.append("_self_")
        if not self._includes_run(entries):
            entries.insert(0, "run")
        body.defaults = entries
        self.loader.generate(PRIMARY, body)
        return left

    def _includes_run(self, entries: list[Any]) -> bool:
        self.loader.generate(PRIMARY, {"defaults": entries})
        try:
            found = self.loader.compute_defaults_list(PRIMARY, [], RunMode.RUN)
        except HydraException:
            return "run" in entries or "/run" in entries
        return any(each.config_path == "run_schema" for each in found.defaults)


def _is_search(override: str) -> bool:
    return override.lstrip("+").startswith(f"{_SEARCH_PATH}=")


def _places(override: str) -> list[str]:
    places = parse(*for_hydra([override], sweeping=False)).value()
    if not isinstance(places, list):
        raise DetgError(f"{_SEARCH_PATH} must be a list")
    return [str(OmegaConf.create([place])[0]) for place in places]


def _overriding(entry: Any) -> Any:
    """`- system: debt` can only mean to replace the choice that `run` has made."""
    if isinstance(entry, dict):
        return {f"override {k}" if k.lstrip("/") in _CHOSEN_GROUPS else k: entry[k] for k in entry}
    return entry


def _is_override(entry: Any) -> bool:
    """Hydra wants these entries last."""
    return isinstance(entry, dict) and any(key.startswith("override ") for key in entry)
