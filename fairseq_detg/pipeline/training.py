"""Trains a neural scorer with fairseq, in a process of its own."""

import json
import logging
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen
from typing import Any

from fairseq_detg.decoder.scorers import SCORERS
from fairseq_detg.decoder.scorers.exporter import export_checkpoint
from fairseq_detg.errors import FileError
from fairseq_detg.models.checkpoints import load_checkpoint, save_checkpoint
from fairseq_detg.progress import reporter
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.vocabulary import Vocabularies

logger = logging.getLogger(__name__)

_NEARLY_FULL = 1 << 20
_PROGRESS = re.compile(r"\[(train_inner|valid)\]\[INFO\] - (.*)")

_CURVE = re.compile(r"\[(train_inner|train|valid)\]\[INFO\] - ")
# With these, fairseq would take itself for one task of the job that `detg run` is part of.
_LAUNCHERS = re.compile(r"SLURM_\w+|(LOCAL_)?(RANK|WORLD_SIZE)|MASTER_(ADDR|PORT)|TORCHELASTIC_\w+")
_LOCAL_SETTINGS = {
    "task": ("data",),
    "common": ("tensorboard_logdir", "user_dir", "log_file"),
    "checkpoint": ("save_dir", "restore_file", "finetune_from_model", "continue_once"),
    "distributed_training": ("distributed_init_method",),
}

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
    """Leaves the best checkpoint as NAME.pt, its export as NAME.bin, and the losses in NAME.log.

    Training resumes if it was interrupted. `curves` is a folder for TensorBoard. It also gets
    fairseq's whole log, which has local paths.
    """
    workshop, log_path = folder / "training", curves / "fairseq.log"
    checkpoint = folder / SCORERS[name].checkpoint_file()
    if not checkpoint.exists():
        # Relative, since Hydra would expand a ${...} in the name of the work folder.
        task = {**config["task"], "data": os.path.relpath(data, workshop)}
        common = {**config["common"], "tensorboard_logdir": os.path.relpath(curves, workshop)}
        _run_fairseq(name, {**config, "task": task, "common": common}, workshop, log_path, threads)
        log = log_path.read_text("utf-8", "replace").splitlines()
        write_lines(folder / f"{name}.log", filter(_CURVE.search, log))
        best = workshop / "checkpoints" / "checkpoint_best.pt"
        _strip(best, checkpoint, SCORERS[name].stored_in_half)
    network = export_checkpoint(name, StoredFile.of(checkpoint), Vocabularies.load(data))
    network.save(folder / SCORERS[name].network_file())
    shutil.rmtree(workshop, ignore_errors=True)


def _run_fairseq(
    name: str, settings: dict[str, Any], workshop: Path, log_path: Path, threads: int
) -> None:
    workshop.mkdir(exist_ok=True)
    log_path.parent.mkdir(parents=True, exist_ok=True)
    is_resumed = (workshop / "checkpoints" / "checkpoint_last.pt").exists()
    (workshop / "scorer.yaml").write_text(json.dumps(settings, indent=2))  # JSON is YAML
    command = [sys.executable, "-u", "-m", "fairseq_detg.pipeline.training_process"]
    command += ["--config-dir=.", "--config-name=scorer", "hydra.run.dir=."]
    inherited = {key: value for key, value in os.environ.items() if not _LAUNCHERS.fullmatch(key)}
    environment = {**_ENVIRONMENT, **inherited, "OMP_NUM_THREADS": str(threads)}
    pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": STDOUT}
    with (
        log_path.open("ab" if is_resumed else "wb", buffering=0) as log,
        Popen(command, cwd=workshop, env=environment, **pipes) as process,
        reporter(f"training {name}") as report,
    ):
        for line in process.stdout or ():
            log.write(line)
            if progress := _PROGRESS.search(line.decode(errors="replace")):
                logger.info("%s: %s", name, progress[2])
                _report(report, progress[2], settings["optimization"])
        process.wait()
    if process.returncode:
        # torch reports a full disk only as an unexpected position in its file.
        is_full = shutil.disk_usage(workshop).free < _NEARLY_FULL
        cause = "the disk is full" if is_full else f"status {process.returncode}"
        raise FileError(log_path, None, f"training stopped: {cause}")


def _report(report: Callable[[int, int], None], line: str, optimization: dict[str, Any]) -> None:
    """In seconds if training goes by the clock, and else in updates."""
    seconds = round(3600 * optimization.get("stop_time_hours", 0))
    name, total = ("wall", seconds) if seconds else ("num_updates", optimization["max_update"])
    if done := re.search(rf"\b{name}=(\d+)", line):
        report(min(int(done[1]), total), total)


def _strip(source: Path, target: Path, in_half: bool) -> None:
    """Copies a checkpoint without the optimiser's state and without any local path."""
    state = load_checkpoint(source)
    state.pop("last_optimizer_state", None)
    state["cfg"].pop("job_logging_cfg", None)
    for section, keys in _LOCAL_SETTINGS.items():
        state["cfg"][section].update({key: "" for key in keys if state["cfg"][section][key]})
    if in_half:
        weights = state["model"]
        weights.update({n: w.half() for n, w in weights.items() if w.is_floating_point()})
    save_checkpoint(state, target)
