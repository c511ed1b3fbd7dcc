"""The variants of a sweep, and the name of each one's system."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from fairseq_detg.errors import DetgError
from fairseq_detg.pipeline.digests import digest_of
from fairseq_detg.pipeline.settings.composition import Application
from fairseq_detg.pipeline.settings.loading import preview
from fairseq_detg.pipeline.settings.overrides import parse
from fairseq_detg.pipeline.settings.schema import RunConfig

_MAX_NAME_BYTES = 120


def swept_keys(app: Application) -> list[str]:
    return [each.key_or_group for each in _arguments(app) if each.is_sweep_override()]


def variants(app: Application) -> list[RunConfig]:
    """An interval, from which another sweeper draws its values later, is left at the default."""
    listed = [a for a in _arguments(app) if a.is_discrete_sweep() or not a.is_sweep_override()]
    (jobs,), swept = BasicSweeper.split_arguments(listed, None), swept_keys(app)
    configs: dict[tuple[str, str], RunConfig] = {}
    for number, overrides in enumerate(jobs):
        composed = app.loader.load_sweep_config(app.config, overrides)
        config = named(preview(composed, number), overrides, swept)
        if configs.setdefault((config.work_dir, config.system.name), config) is not config:
            raise DetgError(f"two variants of the sweep would both be {config.system.name}")
    return list(configs.values())


def named(config: RunConfig, overrides: Sequence[str], swept: Sequence[str]) -> RunConfig:
    """As in debt+search.beam-50. Of a path, only the last part goes into the name."""
    name = config.system.name
    for override in overrides:
        parsed = parse(override)
        key, value = parsed.key_or_group, parsed.value()
        text = value if isinstance(value, str) else override.partition("=")[2]
        names_itself = key == "system.name" or (key == "system" and text == config.system.name)
        if key in swept and not names_itself:
            plain = _plain(PurePath(text).name)
            name += f"+{_plain(key)}-{plain}" + f".{digest_of(text)[:4]}" * (plain != text)
    if len(name.encode()) > _MAX_NAME_BYTES:
        start = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        name = f"{start}.{digest_of(name)[:8]}"
    config.system.name = name
    return config


def _plain(text: str) -> str:
    return re.sub(r"[^\w.-]", "_", text)


def _arguments(app: Application) -> list[Override]:
    """As Hydra's sweepers see them: their own parameters first, then the command line."""
    parameters = app.config.hydra.sweeper.get("params") or {}
    lines = [f"{key}={value}" for key, value in parameters.items()]
    parsed = OverridesParser.create(app.loader).parse_overrides([*lines, *app.overrides])
    return [each for each in parsed if not each.is_hydra_override()]
