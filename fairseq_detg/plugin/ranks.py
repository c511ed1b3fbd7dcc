"""Which ranks of a data-parallel job this process runs, and where all of them meet."""

import os
import subprocess
from dataclasses import dataclass
from typing import Any

from fairseq_detg.errors import DetgError

_TORCHRUN_VARIABLES = ("RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT")
_FIRST_PORT, _PORTS = 10_000, 20_000  # below those that Linux hands out itself


@dataclass(frozen=True)
class Ranks:
    world_size: int
    first: int  # the rank on the first of these devices; the others follow it
    devices: range
    init_method: str | None  # None if all ranks are this process's own


def find_ranks(settings: Any, gpus: int) -> Ranks:
    """`settings` are fairseq's `distributed_training`, and `gpus` those that may be used.

    fairseq's own guess ignores a launcher if it sees one GPU or none, and takes any shell in a
    Slurm allocation for a task of srun.
    """
    size, variables = settings.distributed_world_size, os.environ
    if settings.distributed_init_method:
        devices = range(max(1, min(gpus, size)))
        if settings.distributed_no_spawn:
            devices = _one_device(int(settings.device_id), gpus)
        return Ranks(size, settings.distributed_rank, devices, settings.distributed_init_method)
    if all(name in variables for name in _TORCHRUN_VARIABLES):
        rank = int(variables["RANK"])
        devices = _one_device(int(variables.get("LOCAL_RANK", rank)), gpus)
        return Ranks(int(variables["WORLD_SIZE"]), rank, devices, "env://")
    # Only srun sets SLURM_STEP_NODELIST. The other variables are set in a batch script too.
    if "SLURM_STEP_NODELIST" in variables and _of_step("NUM_TASKS", "SLURM_NTASKS") > 1:
        return _slurm_ranks(settings.distributed_port, gpus)
    if 0 < gpus < size:
        raise DetgError(f"the world size is {size}, but there are {gpus} GPUs and no launcher")
    devices = range(size) if size > 1 else _one_device(int(settings.device_id), gpus)
    return Ranks(size, 0, devices, None)


def _one_device(local_rank: int, gpus: int) -> range:
    """A launcher may show each process only its own GPU."""
    device = local_rank % max(gpus, 1)
    return range(device, device + 1)


def _of_step(name: str, of_job: str, default: int = 1) -> int:
    return int(os.environ.get(f"SLURM_STEP_{name}") or os.environ.get(of_job) or default)


def _slurm_ranks(port: int, gpus: int) -> Ranks:
    """A task that has a node to itself runs a rank on each GPU. Otherwise a task is one rank."""
    tasks, variables = _of_step("NUM_TASKS", "SLURM_NTASKS"), os.environ
    command = ["scontrol", "show", "hostnames", variables["SLURM_STEP_NODELIST"]]
    try:
        hosts = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    except (OSError, subprocess.CalledProcessError) as error:
        raise DetgError(f"scontrol could not name the nodes of this Slurm step: {error}") from error
    devices = _one_device(int(variables["SLURM_LOCALID"]), gpus)
    if tasks == len(hosts):
        devices = range(max(gpus, 1))
    if port <= 0:
        # The same for all tasks, and another for the next step or job on the same node.
        step = int(variables.get("SLURM_JOB_ID", 0)) * 101 + _of_step("ID", "SLURM_STEPID", 0)
        port = _FIRST_PORT + step % _PORTS
    first = int(variables["SLURM_PROCID"]) * len(devices)
    return Ranks(tasks * len(devices), first, devices, f"tcp://{hosts[0]}:{port}")
