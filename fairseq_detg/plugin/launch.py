"""Starts the ranks of `fairseq-train` and `fairseq-hydra-train` for our tasks."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass.configs import CommonConfig
from fairseq.distributed import utils as distributed_utils
from fairseq.models import distributed_fairseq_model
from fairseq.tasks import TASK_REGISTRY
from torch.multiprocessing.spawn import spawn
from torch.nn.parallel import DistributedDataParallel

from fairseq_detg.errors import DetgError
from fairseq_detg.plugin.hydra_paths import anchor_paths
from fairseq_detg.plugin.ranks import Ranks, find_ranks
from fairseq_detg.tasks.scorer_task import ScorerTask

Main = Callable[..., object]

_AMP_RETRIES = 16
_fairseq_call_main = distributed_utils.call_main


def apply() -> None:
    distributed_utils.call_main = _call_main
    distributed_fairseq_model.DistributedDataParallel = _data_parallel


def _call_main(cfg: Any, main: Main, **options: Any) -> None:
    task = TASK_REGISTRY.get(getattr(cfg.task, "_name", None), object)
    if not issubclass(task, ScorerTask) or cfg.common.tpu:
        _fairseq_call_main(cfg, main, **options)
        return
    try:
        anchor_paths(cfg)
        if cfg.optimizer is None:  # fairseq-interactive, which has one input to read
            main(cfg, **options)
        else:
            _train(cfg, main, options)
    except DetgError as error:
        sys.exit(f"fairseq-detg: {error}")  # Hydra would show a traceback


def _train(cfg: Any, main: Main, options: dict[str, Any]) -> None:
    settings, gpus = cfg.distributed_training, 0 if cfg.common.cpu else torch.cuda.device_count()
    ranks = find_ranks(settings, gpus)
    if cfg.common.amp_batch_retries == CommonConfig.amp_batch_retries:
        # Each retry halves the loss scale. A large batch needs several, and must not be skipped.
        cfg.common.amp_batch_retries = _AMP_RETRIES
    settings.distributed_world_size = ranks.world_size
    if ranks.world_size == 1:
        main(cfg, **options)
        return
    if not gpus and settings.distributed_backend == "nccl":
        settings.distributed_backend = "gloo"
    with tempfile.TemporaryDirectory() as folder:
        settings.distributed_init_method = ranks.init_method or Path(folder, "ranks").as_uri()
        arguments = ranks, cfg, main, options
        if len(ranks.devices) == 1:
            _run_rank(0, *arguments)
        else:
            spawn(_run_rank, arguments, len(ranks.devices))


def _run_rank(index: int, ranks: Ranks, cfg: Any, main: Main, options: dict[str, Any]) -> None:
    """A spawned process imports this module to find the function, and so loads the plugin."""
    # Data loaders would be spawned too, and each get a copy of the corpus and the model.
    torch.multiprocessing.set_start_method(None, force=True)
    cfg.distributed_training.distributed_rank = ranks.first + index
    distributed_utils.distributed_main(ranks.devices[index], main, cfg, options)
    torch.distributed.destroy_process_group()


def _data_parallel(module: torch.nn.Module, **options: Any) -> DistributedDataParallel:
    """fairseq names a GPU even for a model on the CPU, which torch refuses."""
    if not next(module.parameters()).is_cuda:
        options.update(device_ids=None, output_device=None)
    return DistributedDataParallel(module, **options)
