"""Writes the parts of `WORK/data` that `fairseq-generate` reads."""

from collections.abc import Iterable
from pathlib import Path

from fairseq_detg.models.checkpoints import save_checkpoint
from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.lines import write_lines
from fairseq_detg.training.corpus.sets import HeldOutSet


def write_sets(sets: Iterable[HeldOutSet], folder: Path) -> None:
    for held_out in sets:
        write_lines(folder / f"{held_out.name}.conllu", map(format_tree, held_out.trees))
        if held_out.reference_words:
            write_lines(folder / f"{held_out.name}.ref", map(" ".join, held_out.reference_words[0]))


def write_empty_checkpoint(folder: Path) -> None:
    """fairseq-generate needs a `--path` even for a system without a neural scorer."""
    history = {"optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}
    state = {
        "cfg": {"model": {"_name": "no_scorer"}, "task": {"_name": "detg_edges"}},
        "model": {},
        "optimizer_history": [history],
        "extra_state": {},
    }
    save_checkpoint(state, folder / "no_scorer.pt")
