"""Fingerprints of files and of this package's own code, by which stages are keyed."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import fairseq_detg
from fairseq_detg import _core

CORPUS_CODE = ("text", "training/corpus")

_PACKAGE = Path(fairseq_detg.__file__).parent


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def file_digests(paths: Iterable[Path]) -> list[tuple[str, str]]:
    return [(path.name, file_digest(path)) for path in paths]


def digest_of(settings: object) -> str:
    """Hashes anything that can be written as JSON, dataclasses included."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=vars).encode()).hexdigest()


@cache
def code_digest(packages: tuple[str, ...]) -> str:
    """Hashes the named sub-packages. If none is named, it hashes all the code and the core."""
    files = [file for name in packages or ("",) for file in sorted((_PACKAGE / name).rglob("*.py"))]
    return digest_of(file_digests(files if packages else [*files, Path(_core.__file__)]))
