"""Words per second, time to the first translation and peak memory, beside Moses if it is given.

    python benchmarks/decoding.py TREES SYSTEM... [--moses FOLDER --moses-config moses.ini] [--pair]

Each program runs in a process of its own. Speed counts source words, and everything after
loading: neural scoring, search and detokenising. Use an idle machine.
"""

import argparse
import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from fairseq_detg import Translator
from fairseq_detg.text.conllu import format_tree, read_trees
from fairseq_detg.text.tree import Tree

# Moses's fastest setting that loses nothing against its default search.
MOSES_SEARCH = ["-search-algorithm", "1", "-cube-pruning-pop-limit", "400", "-s", "400"]
MOSES_ESCAPES = str.maketrans(
    {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;", " ": "_"}
)


@dataclass(frozen=True)
class Timing:
    start_seconds: float
    search_seconds: float
    peak_megabytes: float


def megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def time_system(folder: Path, trees: list[Tree], threads: int) -> Timing:
    command = [sys.executable, "-m", "fairseq_detg", "translate", folder, "--any-tags"]
    start = time.perf_counter()
    subprocess.run(
        command, input=format_tree(trees[0]).encode(), stdout=subprocess.PIPE, check=True
    )
    first = time.perf_counter() - start
    translator = Translator.load(folder)
    loaded = time.perf_counter()
    translator.translate(trees, threads)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return Timing(first, time.perf_counter() - loaded, megabytes(usage))


def time_moses(folder: Path, config: Path, trees: list[Tree]) -> Timing:
    with tempfile.NamedTemporaryFile() as source, tempfile.TemporaryFile() as log:
        for tree in trees:
            words = (word.translate(MOSES_ESCAPES) for word in tree.words)
            source.write(" ".join(words).encode() + b"\n")
        source.flush()
        command = [folder / "bin" / "moses", "-f", config, "-i", source.name, "-threads", "1"]
        start = time.perf_counter()
        process = subprocess.Popen([*command, *MOSES_SEARCH], stdout=subprocess.PIPE, stderr=log)
        # Up to the last line, because Moses then spends seconds on freeing its models.
        arrivals = [time.perf_counter() for _ in process.stdout or ()]
        _, process.returncode, usage = os.wait4(process.pid, 0)
        log.seek(0)
        messages = log.read().decode(errors="replace")
    loaded = re.search(r"Created input-output object : \[([\d.]+)\]", messages)
    if not loaded or len(arrivals) != len(trees):
        sys.exit(f"Moses failed:\n{messages[-2000:]}")
    return Timing(float(loaded[1]), arrivals[-1] - start - float(loaded[1]), megabytes(usage))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trees", type=Path)
    parser.add_argument("systems", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth tree")
    parser.add_argument("--moses", type=Path, help="a built Moses, with bin/moses")
    parser.add_argument("--moses-config", type=Path, help="its tuned moses.ini for this input")
    parser.add_argument("--pair", action="store_true", help="also time two threads")
    args = parser.parse_args()
    if bool(args.moses) != bool(args.moses_config):
        parser.error("--moses and --moses-config go together")

    trees = list(read_trees(args.trees))[:: args.every]
    words = sum(map(len, trees))
    moses = time_moses(args.moses, args.moses_config, trees) if args.moses else None

    def report(name: str, timing: Timing) -> None:
        ratio = f"{moses.search_seconds / timing.search_seconds:.2f}" if moses else "-"
        print(
            f"| {name} | {words / timing.search_seconds:,.0f} | {ratio} "
            f"| {timing.start_seconds:.1f} | {timing.peak_megabytes:,.0f} |",
            flush=True,
        )

    print(f"{len(trees):,} segments, {words:,} words\n")
    print("| system | words/s | times Moses | start, s | peak memory, MB |\n|---|---|---|---|---|")
    if moses:
        report("Moses", moses)
    for folder, threads in product(args.systems, (1, 2) if args.pair else (1,)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            timing = process.submit(time_system, folder, trees, threads).result()
        report(folder.name + ", two threads" * (threads > 1), timing)


if __name__ == "__main__":
    main()
