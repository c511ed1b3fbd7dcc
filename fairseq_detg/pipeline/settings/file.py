"""A YAML file of settings, read as the overrides that it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from fairseq_detg.errors import FileError
from fairseq_detg.pipeline.settings.overrides import for_hydra, quoted
from fairseq_detg.pipeline.settings.schema import TEXTS
from fairseq_detg.text.lines import read_lines

_MAX_SETTINGS = 10_000  # aliases can make a small file expand without end
_SWEEPER_PARAMETERS = "hydra.sweeper.params"
_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    overrides: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # of each override
    defaults: list[Any] | None = None  # Hydra's defaults list
    defaults_line: int | None = None


def read_config_file(path: Path) -> ConfigFile:
    """The settings' own types decide, so the language `no` is not false."""
    text = "\n".join(line.rstrip().replace("\u00a0", " ") for line in read_lines(path))
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise FileError(path, mark and mark.line + 1, f"this is not YAML: {problem}") from error
    overrides, defaults = [], None
    lines: dict[str, int] = {}
    for key, node, line in _settings(root, "", path) if root else ():
        if key in lines:
            raise FileError(path, line, f"{key} is set on line {lines[key]} too")
        if len(lines) > _MAX_SETTINGS:
            raise FileError(path, line, "there are too many settings")
        lines[key] = line
        if key == "defaults":
            defaults = _defaults(node, path)
        else:
            overrides.append(_override(key, node, path))
    if _SWEEPER_PARAMETERS in lines and defaults is None:
        defaults = []  # Hydra cannot take them as an override, only from its primary config
    defaults_line = lines.pop("defaults", None)
    return ConfigFile(path, overrides, list(lines.values()), defaults, defaults_line)


def _settings(node: yaml.Node, prefix: str, path: Path) -> Iterator[tuple[str, yaml.Node, int]]:
    if not isinstance(node, yaml.MappingNode) or prefix.count(".") > 8:
        raise _unexpected(node, path)
    for name, value in node.value:
        key = f"{prefix}{_scalar(name, path)}"
        if isinstance(value, yaml.MappingNode) and key not in ("defaults", _SWEEPER_PARAMETERS):
            yield from _settings(value, f"{key}.", path)
        else:
            yield key, value, name.start_mark.line + 1


def _override(key: str, node: yaml.Node, path: Path) -> str:
    if isinstance(node, yaml.SequenceNode):
        items = ((_scalar(item, path), item.style) for item in node.value)
        return f"{key}=[{','.join(quoted(text) if style else text for text, style in items)}]"
    if isinstance(node, yaml.MappingNode):
        # A sweeper's parameters are overrides themselves, so their dots do not nest.
        swept = for_hydra([f"{_scalar(k, path)}={_scalar(v, path)}" for k, v in node.value], True)
        pairs = (each.partition("=") for each in swept)
        return f"{key}={{{','.join(f'{name}:{quoted(value)}' for name, _, value in pairs)}}}"
    if isinstance(node, yaml.ScalarNode) and node.style:
        is_text = key.lstrip("+") in TEXTS or key.lstrip("+").startswith("hydra.")
        return f"{key}={quoted(node.value) if is_text else node.value}"
    return f"{key}={'null' if node.value == '~' else node.value}"


def _defaults(node: yaml.Node, path: Path) -> list[Any]:
    def option(value: yaml.Node) -> object:
        if isinstance(value, yaml.SequenceNode):
            return [_scalar(each, path) for each in value.value]
        return None if value.value in _NULLS else _scalar(value, path)

    if not isinstance(node, yaml.SequenceNode):
        cause = "defaults must be a list, with entries such as `- system: debt`"
        raise FileError(path, node.start_mark.line + 1, cause)
    entries: list[Any] = []
    for entry in node.value:
        if isinstance(entry, yaml.MappingNode):
            entries += [{_scalar(group, path): option(value)} for group, value in entry.value]
        else:
            entries.append(_scalar(entry, path))
    return entries


def _scalar(node: yaml.Node, path: Path) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _unexpected(node, path)
    return str(node.value)


def _unexpected(node: yaml.Node, path: Path) -> FileError:
    return FileError(path, node.start_mark.line + 1, "expected settings such as `seed: 1`")
