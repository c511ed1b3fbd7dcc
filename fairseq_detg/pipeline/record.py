"""`run.json`: the settings, software and input files that a result came from."""

import json
import platform
import re
from collections import Counter
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from fairseq_detg import __version__
from fairseq_detg.pipeline.digests import code_digest, file_digest
from fairseq_detg.pipeline.settings.schema import RunConfig
from fairseq_detg.text.lines import write_lines
from fairseq_detg.training.corpus.folder import DataFolder

RECORD_FILE = "run.json"

_VERSION = 1
_PACKAGES = (
    *("ve-fairseq", "fairseq-fixed", "fairseq", "torch", "numpy", "scipy", "hydra-core"),
    *("sacrebleu", "sacremoses", "sentencepiece", "stanza", "spacy"),
)
_LEFT_OUT = "(a local path)"
# These settings name a file or a folder, even where their value has no slash.
_PLACE = re.compile(
    r"source|target|arpa|text|checkpoint|finetune_from_model"
    r"|(.*_)?(data|dir|logdir|path|file|spm|dict)"
)


def input_files(config: RunConfig, found: DataFolder) -> list[Path]:
    sets = filter(None, (found.train, found.dev, *found.tests))
    files = [path for files in sets for path in files.all()]
    files += filter(None, (found.arpa, *found.monolingual, *config.rescoring.files().values()))
    return files


def describe_run(config: RunConfig, found: DataFolder) -> dict[str, Any]:
    installed = {
        name: each.version for name in _PACKAGES for each in metadata.distributions(name=name)
    }
    return {
        "version": _VERSION,
        "config": asdict(config),
        "software": {"fairseq-detg": __version__, "python": platform.python_version(), **installed},
        "code_sha256": code_digest(()),
        "input_sha256": {str(path): file_digest(path) for path in input_files(config, found)},
    }


def without_paths(record: dict[str, Any]) -> dict[str, Any]:
    """For a report, which is made to be passed on. Input files keep only their own names."""
    inputs, seen = {}, Counter[str]()
    for path, digest in record["input_sha256"].items():
        name = Path(path).name
        seen[name] += 1
        inputs[name if seen[name] == 1 else f"{name} ({seen[name]})"] = digest
    return {**record, "config": _hide_paths(record["config"]), "input_sha256": inputs}


def _hide_paths(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _hide_paths(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_hide_paths(item, key) for item in value]
    if isinstance(value, str) and value and ("/" in value or _PLACE.fullmatch(key)):
        return f"{value.partition(':')[0]}:{_LEFT_OUT}" if key == "parser" else _LEFT_OUT
    return value


def write_record(record: dict[str, Any], folder: Path) -> None:
    write_lines(folder / RECORD_FILE, [json.dumps(record, indent=2)])
