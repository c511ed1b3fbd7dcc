"""`run.json`: the settings, software and input files that a result came from."""

import json
import platform
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from fairseq_detg import __version__
from fairseq_detg.corpus.folder import DataFolder
from fairseq_detg.corpus.text import write_lines
from fairseq_detg.experiment.config import RunConfig
from fairseq_detg.experiment.digests import code_digest, file_digest

RECORD_FILE = "run.json"

_VERSION = 1
_PACKAGES = (
    *("ve-fairseq", "fairseq-fixed", "fairseq", "torch", "numpy", "scipy", "hydra-core"),
    *("sacrebleu", "sacremoses", "sentencepiece", "sil-thot", "stanza", "spacy"),
)


def describe_run(config: RunConfig, found: DataFolder) -> dict[str, Any]:
    sets = filter(None, (found.train, found.dev, *found.tests))
    files = [path for files in sets for path in files.all()]
    files += filter(None, (found.arpa, *found.monolingual, *config.rescoring.files().values()))
    installed = {
        name: each.version for name in _PACKAGES for each in metadata.distributions(name=name)
    }
    return {
        "version": _VERSION,
        "config": asdict(config),
        "software": {"fairseq-detg": __version__, "python": platform.python_version(), **installed},
        "code_sha256": code_digest(()),
        "input_sha256": {str(path): file_digest(path) for path in files},
    }


def write_record(record: dict[str, Any], folder: Path) -> None:
    write_lines(folder / RECORD_FILE, [json.dumps(record, indent=2)])
