"""Refuses an output that is one of the files that the command reads, by whatever name."""

import os
import stat
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from fairseq_detg.errors import FileError

_OUTPUT_OPTIONS = ("output", "arpa")
_SYSTEM_SUFFIXES = (".bin", ".pt", ".onnx", ".log", ".db")
_SYSTEM_NAMES = ("system.json", "tuning.json", ".published")
_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1


def refuse_overwriting_inputs(args: Namespace) -> None:
    """Every path among the arguments is an input, so a new option is covered by default."""
    outputs = [getattr(args, name) for name in _OUTPUT_OPTIONS if getattr(args, name, None)]
    if not outputs and "output" in args:
        outputs.append(_STANDARD_OUTPUT)  # `>> INPUT` would feed the command its own output
    for output in outputs:
        if (written := _identity(output)) and written in map(_identity, _inputs(args)):
            name = "standard output" if output == _STANDARD_OUTPUT else output
            raise FileError(name, None, "the command also reads this file; write to another one")


def _inputs(args: Namespace) -> Iterator[Path | int]:
    if "input" in args and not args.input and not getattr(args, "text", None):
        yield _STANDARD_INPUT
    for name, value in vars(args).items():
        if name not in _OUTPUT_OPTIONS:
            values = value if isinstance(value, list) else [value]
            yield from (each for each in values if isinstance(each, Path))
    if getattr(args, "system", None):
        files = args.system.glob("*")
        yield from (f for f in files if f.suffix in _SYSTEM_SUFFIXES or f.name in _SYSTEM_NAMES)
    if model := (getattr(args, "parser", None) or "").partition(":")[2]:
        yield from Path(model).expanduser().rglob("*")


def _identity(file: Path | int) -> tuple[int, int] | None:
    """None unless it is a regular file: a terminal may well be both input and output."""
    try:
        status = os.stat(file)
    except OSError:  # it does not exist yet, or the command itself will say what is wrong
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
