"""Trains a neural scorer with fairseq, in a process of its own."""

import json
import logging
import os
import re
import shutil
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any

from fairseq_detg.checkpoints import load_checkpoint, save_checkpoint
from fairseq_detg.errors import FileError

logger = logging.getLogger(__name__)

_NEARLY_FULL = 1 << 20
_PROGRESS = re.compile(r"\[(train_inner|valid)\]\[INFO\] - (.*)")

_ENVIRONMENT = {
    # Otherwise glibc hands every large tensor back to the kernel, to be faulted in again.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
    # Threads that spin for long while they wait make training crawl on a busy machine.
    "GOMP_SPINCOUNT": "3000",
}


def train_scorer(
    name: str, config: dict[str, Any], data: Path, folder: Path, threads: int, curves: Path
) -> None:
    """Leaves the best checkpoint as NAME.pt, and the log as NAME.log. Resumes if it can.

    `curves` is a folder for TensorBoard.
    """
    workshop, log_path = folder / "training", folder / f"{name}.log"
    if not (folder / f"{name}.pt").exists():
        # Relative paths keep this machine's folders out of the checkpoint.
        task = {**config["task"], "data": os.path.relpath(data, workshop)}
        common = {**config["common"], "tensorboard_logdir": os.path.relpath(curves, workshop)}
        _run_fairseq(name, {**config, "task": task, "common": common}, workshop, log_path, threads)
        _strip(workshop / "checkpoints" / "checkpoint_best.pt", folder / f"{name}.pt")
    shutil.rmtree(workshop, ignore_errors=True)


def _run_fairseq(
    name: str, settings: dict[str, Any], workshop: Path, log_path: Path, threads: int
) -> None:
    workshop.mkdir(exist_ok=True)
    (workshop / "scorer.yaml").write_text(json.dumps(settings, indent=2))  # JSON is YAML
    command = [sys.executable, "-u", "-m", "fairseq_detg.experiment.training_process"]
    command += ["--config-dir=.", "--config-name=scorer", "hydra.run.dir=."]
    environment = {**_ENVIRONMENT, **os.environ, "OMP_NUM_THREADS": str(threads)}
    pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": STDOUT}
    with (
        log_path.open("ab", buffering=0) as log,
        Popen(command, cwd=workshop, env=environment, **pipes) as process,
    ):
        for line in process.stdout or ():
            log.write(line)
            if progress := _PROGRESS.search(line.decode(errors="replace")):
                logger.info("%s: %s", name, progress[2])
        process.wait()
    if process.returncode:
        # torch reports a full disk only as an unexpected position in its file.
        is_full = shutil.disk_usage(workshop).free < _NEARLY_FULL
        cause = "the disk is full" if is_full else f"status {process.returncode}"
        raise FileError(log_path, None, f"training stopped: {cause}")


def _strip(source: Path, target: Path) -> None:
    """Of the optimiser's state, and of the path to Hydra's log."""
    state = load_checkpoint(source)
    state.pop("last_optimizer_state", None)
    state["cfg"].pop("job_logging_cfg", None)
    save_checkpoint(state, target)
