"""Small workarounds for faults in fairseq 0.12.3. They apply only once one of our tasks is used."""

import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import fairseq
import torch
from fairseq.data.iterators import EpochBatchIterator
from fairseq.dataclass import FairseqDataclass
from fairseq.distributed import utils as distributed_utils
from fairseq.file_io import PathManager
from hydra.core.config_store import ConfigStore
from omegaconf import II

from fairseq_detg.errors import DetgError
from fairseq_detg.parallel import batched
from fairseq_detg.storage.atomic import atomic_write
from fairseq_detg.text.lines import read_input

_copy_in_place = PathManager.copy


def apply() -> None:
    # Checkpoints from fairseq-train hold their settings as a Namespace, which carries no code.
    torch.serialization.add_safe_globals([Namespace])
    distributed_utils._broadcast_object_slow = _broadcast_object
    PathManager.copy = _copy_whole
    _configure_legacy_optimizers()
    _resume_on_any_number_of_ranks()
    _read_interactive_input_as_we_do()
    if Path(sys.argv[0]).name.startswith("fairseq-"):
        _show_our_errors_plainly()


def _broadcast_object(obj: Any, src_rank: int, group: Any, dist_device: torch.device) -> Any:
    """fairseq's goes through torch.load, which refuses fairseq's own placeholder class."""
    box = [obj]
    torch.distributed.broadcast_object_list(box, src_rank, group, dist_device)
    return box[0]


def _copy_whole(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
    """fairseq copies over its last checkpoint in place, so a kill could leave half of one."""
    if "://" in f"{src_path}{dst_path}":
        return bool(_copy_in_place(src_path, dst_path, overwrite))
    with open(src_path, "rb") as original, atomic_write(Path(dst_path)) as copy:
        shutil.copyfileobj(original, copy)
    return True


@dataclass
class AdadeltaConfig(FairseqDataclass):
    adadelta_rho: float = field(default=0.9, metadata={"help": "decay of the running averages"})
    adadelta_eps: float = field(default=1e-6, metadata={"help": "added to the running averages"})
    anneal_eps: bool = field(default=False, metadata={"help": "fairseq accepts and ignores this"})
    weight_decay: float = field(default=0.0, metadata={"help": "L2 penalty"})
    lr: list[float] = II("optimization.lr")


@dataclass
class SgdConfig(FairseqDataclass):
    momentum: float = field(default=0.0, metadata={"help": "momentum factor"})
    weight_decay: float = field(default=0.0, metadata={"help": "L2 penalty"})
    lr: list[float] = II("optimization.lr")


def _configure_legacy_optimizers() -> None:
    """The papers' optimisers have only argparse options, so Hydra cannot select them."""
    for name, config in (("adadelta", AdadeltaConfig), ("sgd", SgdConfig)):
        fairseq.registry.REGISTRIES["optimizer"]["dataclass_registry"][name] = config
        ConfigStore.instance().store(name, config(_name=name), group="optimizer")


def _resume_on_any_number_of_ranks() -> None:
    """fairseq stores how many batches each rank has done, which means little to more ranks."""
    save, load = EpochBatchIterator.state_dict, EpochBatchIterator.load_state_dict

    def save_with_length(self: Any) -> dict[str, Any]:
        return {**save(self), "epoch_length": len(self)}

    def load_in_proportion(self: Any, state: dict[str, Any]) -> None:
        done = state["iterations_in_epoch"] * len(self) // state.get("epoch_length", len(self))
        load(self, {**state, "iterations_in_epoch": done})

    EpochBatchIterator.state_dict = save_with_length
    EpochBatchIterator.load_state_dict = load_in_proportion


def _read_interactive_input_as_we_do() -> None:
    """fairseq-interactive would end a line at a lone CR, and keep a BOM."""

    def buffered_read(name: str, size: int) -> Iterator[list[str]]:
        return batched(read_input(None if name == "-" else Path(name), nfc=False), size)

    for name in ("fairseq_cli.interactive", "__main__"):
        if hasattr(sys.modules.get(name), "buffered_read"):
            sys.modules[name].buffered_read = buffered_read  # type: ignore[attr-defined]


def _show_our_errors_plainly() -> None:
    """fairseq's commands end every fault in a traceback, even one that is the user's to mend."""
    show = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
        if isinstance(error, DetgError):
            print(f"fairseq-detg: {error}", file=sys.stderr)
        else:
            show(kind, error, traceback)

    sys.excepthook = hook
