"""Refuses a stored format that this release does not read."""

from pathlib import Path

from fairseq_detg.errors import FileError


def check_version(path: str | Path, kind: str, found: object, newest: int, oldest: int = 1) -> None:
    if found in range(oldest, newest + 1):
        return
    if found in range(1, oldest):
        advice = "no longer reads it; run `detg run` with a new work_dir"
    else:
        advice = f"reads up to version {newest}; upgrade fairseq-detg"
    cause = f"its {kind} format has version {found}, and this fairseq-detg {advice}"
    raise FileError(path, None, cause)
