"""Faults that the user can put right. The command line shows them without a traceback."""

from os import PathLike


class DetgError(Exception):
    pass


class FileError(DetgError):
    def __init__(self, path: str | PathLike[str], line: int | None, cause: str) -> None:
        super().__init__(f"{path}, line {line}: {cause}" if line else f"{path}: {cause}")
