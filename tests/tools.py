"""Runs the installed commands, such as fairseq-train, each in a process of its own.

The processes are forked from one that has imported fairseq, spaCy and nothing of ours, which saves
five seconds for each.
"""

import logging
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

BIN = Path(sys.executable).parent

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["fairseq", "torch._dynamo", "langcodes", "spacy"])


class Tool:
    def __init__(self, name, arguments, cwd, environment, prelude):
        self._log = tempfile.NamedTemporaryFile("w+", encoding="utf-8")  # noqa: SIM115
        command = [str(BIN / name), *map(str, arguments)]
        variables = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
        self._process = _FORKS.Process(
            target=_run, args=(command, cwd, variables, self._log.name, prelude)
        )
        self._process.start()

    def finish(self):
        """Its exit status, and all that it printed."""
        self._process.join(300)
        self.kill()
        with self._log:
            return self._process.exitcode, self._log.read()

    def kill(self):
        self._process.kill()


def _run(command, cwd, variables, log, prelude):
    import torch

    torch.set_num_threads(1)
    multiprocessing.set_start_method(None, force=True)
    # Importing fairseq sets up logging, which a command would have done before.
    logging.root.handlers.clear()
    logging.root.setLevel(logging.WARNING)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    for stream in (1, 2):
        os.dup2(output, stream)
    sys.argv = command
    exec(prelude, {})
    try:
        runpy.run_path(command[0], run_name="__main__")
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


def start_tool(name, *arguments, cwd, environment=None, prelude=""):
    """`prelude` is Python code to run first."""
    return Tool(name, arguments, cwd, environment or {}, prelude)


def finish_tools(*tools):
    outputs = []
    try:
        for tool in tools:
            status, output = tool.finish()
            assert status == 0, output
            outputs.append(output)
    finally:
        for tool in tools:
            tool.kill()
    return outputs


def run_tool(name, *arguments, cwd, **options):
    return finish_tools(start_tool(name, *arguments, cwd=cwd, **options))[0]
