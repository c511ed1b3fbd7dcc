"""The arithmetic done in training the prefix scorer, as a share of a plain matrix product's speed.

    python benchmarks/training.py WORK

It repeats a few updates with the settings of WORK's `best`, on one thread. Collating and the
optimiser are timed too. Only matrix products count as arithmetic, padding included.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from fairseq_detg.criterions.prefix_nll import PrefixNll
from fairseq_detg.models.checkpoints import load_checkpoint
from fairseq_detg.models.loading import load_model
from fairseq_detg.plugin.muon import Muon, MuonConfig
from fairseq_detg.tasks.prefix_lm import PrefixLmTask
from fairseq_detg.tasks.scorer_task import ScorerTaskConfig


def peak() -> float:
    matrix, best = torch.randn(1024, 1024), float("inf")
    for _ in range(20):
        start = time.perf_counter()
        matrix @ matrix
        best = min(best, time.perf_counter() - start)
    return 2 * 1024**3 / best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("--updates", type=int, default=8)
    args = parser.parse_args()
    torch.set_num_threads(1)
    np.random.seed(1)
    path = args.work / "systems/best/prefix.pt"
    config = load_checkpoint(path)["cfg"]
    task = PrefixLmTask(ScorerTaskConfig(data=str(args.work / "data")))
    model = load_model(path, task.vocabularies).train()
    dataset, criterion = task.examples("train", model), PrefixNll(task)
    optimizer = Muon(MuonConfig(lr=[1e-4]), list(model.parameters()))
    batches = dataset.batch_by_size(
        dataset.ordered_indices(), config["dataset"]["max_tokens"], None
    )
    chosen = np.random.choice(len(batches), (args.updates, *config["optimization"]["update_freq"]))

    def train() -> int:
        words = 0
        for update in chosen:
            for number in update:
                loss, size, _ = criterion(model, dataset.collater(list(batches[number])))
                loss.backward()
                words += size
            optimizer.step()
            optimizer.zero_grad()
        return words

    # The counter does not see inside oneDNN's LSTM.
    with torch.backends.mkldnn.flags(enabled=False), FlopCounterMode(display=False) as counter:
        train()
    start = time.perf_counter()
    words = train()
    seconds = time.perf_counter() - start
    speed, best = counter.get_total_flops() / seconds, peak()
    print(f"{words / seconds:,.0f} words/s, {speed / 1e9:.0f} of {best / 1e9:.0f} GFLOPS")
    print(f"{speed / best:.0%} of the peak")


if __name__ == "__main__":
    main()
