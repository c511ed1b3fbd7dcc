"""A YAML file of settings, read as the overrides that it stands for."""

import json
from collections.abc import Iterator
from pathlib import Path

import yaml

from fairseq_detg.corpus.text import read_lines
from fairseq_detg.errors import FileError

_MAX_SETTINGS = 10_000  # aliases can make a small file expand without end


def read_overrides(path: Path) -> list[tuple[str, int]]:
    """Each with its line. The settings' own types decide, so the language `no` is not false."""
    text = "\n".join(line.rstrip().replace("\u00a0", " ") for line in read_lines(path))
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise FileError(path, mark and mark.line + 1, f"this is not YAML: {problem}") from error
    overrides: dict[str, tuple[str, int]] = {}
    for key, value, line in _settings(root, "", path) if root else ():
        if key in overrides:
            raise FileError(path, line, f"{key} is set on line {overrides[key][1]} too")
        if len(overrides) > _MAX_SETTINGS:
            raise FileError(path, line, "there are too many settings")
        overrides[key] = f"{key}={value}", line
    return list(overrides.values())


def _settings(node: yaml.Node, prefix: str, path: Path) -> Iterator[tuple[str, str, int]]:
    if not isinstance(node, yaml.MappingNode) or prefix.count(".") > 8:
        raise FileError(path, node.start_mark.line + 1, "expected settings such as `seed: 1`")
    for name, value in node.value:
        key, line = f"{prefix}{name.value}", name.start_mark.line + 1
        if isinstance(value, yaml.ScalarNode):
            yield key, value.value, line
        elif (
            all(isinstance(item, yaml.ScalarNode) for item in value.value)
            and value.id == "sequence"
        ):
            items = (
                json.dumps(i.value, ensure_ascii=False) if i.style else i.value for i in value.value
            )
            yield key, f"[{','.join(items)}]", line
        else:
            yield from _settings(value, f"{key}.", path)
