"""Loads fairseq-detg when a program asks fairseq for one of its tasks, and not before.

This file is installed into fairseq/tasks/, where fairseq imports every module, so our commands
need no --user-dir. It runs in every program that imports fairseq. So it registers nothing and
imports nothing of ours: it only watches the three places where a task is first named.
"""

import argparse
import functools
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from fairseq import options, tasks, utils
from fairseq.distributed import utils as distributed_utils

_TASKS = ("detg_edges", "joint_lm", "prefix_lm")


def _load_for(task: object, common: Any = None) -> None:
    """A task of the same name from the program, or from its --user-dir, wins."""
    if task in _TASKS:
        utils.import_user_module(common)
        if task not in tasks.TASK_REGISTRY:
            importlib.import_module("fairseq_detg.plugin")


def _watch(module: Any, name: str, look: Callable[..., None]) -> None:
    """Calls `look` with the function's arguments, before the function itself."""
    original = getattr(module, name)

    @functools.wraps(original)
    def watched(*args: Any, **kwargs: Any) -> Any:
        before = getattr(module, name)
        look(*args, **kwargs)
        # If the plugin has just replaced the function, its version applies to this call too.
        after = getattr(module, name)
        return (original if after is before else after)(*args, **kwargs)

    setattr(module, name, watched)


def _command_line(parser: Any, input_args: list[str] | None = None, *_: Any, **__: Any) -> None:
    peek = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for option in ("--task", "--user-dir"):
        peek.add_argument(option, nargs="?")
    named, _rest = peek.parse_known_args(input_args)
    _load_for(named.task, named)


def _task_config(cfg: Any, **_: Any) -> None:
    _load_for(getattr(cfg, "_name", None))


def _whole_config(cfg: Any, *_: Any, **__: Any) -> None:
    _load_for(getattr(getattr(cfg, "task", None), "_name", None), getattr(cfg, "common", None))


_watch(options, "parse_args_and_arch", _command_line)
_watch(distributed_utils, "call_main", _whole_config)  # Hydra's commands
_watch(tasks, "setup_task", _task_config)  # a checkpoint that is loaded from Python

# Hydra looks up a config group before any of those is called.
if os.path.basename(sys.argv[0]) == "fairseq-hydra-train":
    for _name in _TASKS:
        if f"task={_name}" in sys.argv:
            _load_for(_name)
