"""Speed from raw text, time to the first line and peak memory, beside a Transformer and Moses.

    python benchmarks/decoding.py TREES SYSTEM... [--peer DIR] [--moses DIR --moses-config INI]

Systems and the peer get the trees' text, and Moses gets their words. So does a system without a
parser. Each program runs in a process of its own. Speed counts the trees' words, and all that
follows the first line: parsing, neural scoring, search and finishing. Use an idle machine.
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
import timeit
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import IO, TypeVar

from fairseq_detg import Translator
from fairseq_detg.parsing.base import DISTILLED_FILE
from fairseq_detg.text.conllu import format_tree, read_trees
from fairseq_detg.text.tree import Tree

T = TypeVar("T")

# The peer is a CTranslate2 model, with SentencePiece's 0.model for the source and 1.model.
PEER = """
import sys, time
sys.modules["torch"] = None  # which CTranslate2 would import for its converters
import ctranslate2, sentencepiece
source, target = (sentencepiece.SentencePieceProcessor(f"{sys.argv[1]}/{k}.model") for k in (0, 1))
engine = ctranslate2.Translator(sys.argv[1], intra_threads=1)
lines, start = sys.stdin.buffer.read().decode().split("\\n"), time.perf_counter()
found = engine.translate_batch(
    source.encode(lines, out_type=str, num_threads=1), max_batch_size=32,
    beam_size=int(sys.argv[2]), disable_unk=True, max_decoding_length=200, no_repeat_ngram_size=4,
)
[target.decode(each.hypotheses[0]) for each in found]
print(time.perf_counter() - start)
"""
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


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def wait(process: subprocess.Popen[bytes], log: IO[bytes]) -> tuple[resource.struct_rusage, str]:
    """What the process used, and what it wrote to `log`."""
    _, process.returncode, usage = os.wait4(process.pid, 0)
    log.seek(0)
    return usage, log.read().decode(errors="replace")


def start_seconds(command: Sequence[str | Path], given: str) -> float:
    """The quickest of three starts."""
    run = partial(subprocess.run, command, input=given.encode(), capture_output=True, check=True)
    return min(timeit.repeat(run, number=1, repeat=3))


def time_system(folder: Path, trees: list[Tree], threads: int) -> Timing:
    translator = Translator.load(folder)
    reads_text = translator.decoder.system.parser or (folder / DISTILLED_FILE).exists()
    segments = [tree.written() if reads_text else tree for tree in trees]
    command = [sys.executable, "-m", "fairseq_detg", "translate", str(folder), "--any-tags"]
    first = start_seconds(command, trees[0].written() if reads_text else format_tree(trees[0]))
    translator.translate(segments[:1])
    start = time.perf_counter()
    translator.translate(segments, threads)
    seconds = time.perf_counter() - start
    return Timing(first, seconds, megabytes(resource.getrusage(resource.RUSAGE_SELF)))


def time_peer(folder: Path, trees: list[Tree], beam: int) -> Timing:
    command = [sys.executable, "-c", PEER, str(folder), str(beam)]
    first = start_seconds(command, trees[0].written())
    text = "\n".join(tree.written() for tree in trees).encode()
    seconds = float(subprocess.run(command, input=text, capture_output=True, check=True).stdout)
    return Timing(first, seconds, megabytes(resource.getrusage(resource.RUSAGE_CHILDREN)))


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
        usage, messages = wait(process, log)
    loaded = re.search(r"Created input-output object : \[([\d.]+)\]", messages)
    if not loaded or len(arrivals) != len(trees):
        sys.exit(f"Moses failed:\n{messages[-2000:]}")
    return Timing(float(loaded[1]), arrivals[-1] - start - float(loaded[1]), megabytes(usage))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trees", type=Path)
    parser.add_argument("systems", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth tree")
    parser.add_argument("--peer", type=Path, help="a Transformer; this needs ctranslate2")
    parser.add_argument("--moses", type=Path, help="a built Moses, with bin/moses")
    parser.add_argument("--moses-config", type=Path, help="its tuned moses.ini for this input")
    parser.add_argument("--pair", action="store_true", help="also time two threads")
    args = parser.parse_args()
    if bool(args.moses) != bool(args.moses_config):
        parser.error("--moses and --moses-config go together")

    trees = list(read_trees(args.trees))[:: args.every]
    words = sum(map(len, trees))
    rows: dict[str, Timing] = {}
    if args.moses:
        rows["Moses"] = time_moses(args.moses, args.moses_config, trees)
    for beam in (4, 1) if args.peer else ():
        rows[f"peer, beam {beam}"] = in_new_process(time_peer, args.peer, trees, beam)
    rivals = [name for name in ("Moses", "peer, beam 4") if name in rows]
    for folder, threads in product(args.systems, (1, 2) if args.pair else (1,)):
        name = str(folder) + ", two threads" * (threads > 1)
        rows[name] = in_new_process(time_system, folder, trees, threads)

    print(f"{len(trees):,} segments, {words:,} words\n")
    header = ["system", "words/s", *(f"times {n}" for n in rivals), "start, s", "peak memory, MB"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for name, own in rows.items():
        ratios = [f"{rows[rival].search_seconds / own.search_seconds:.2f}" for rival in rivals]
        cells = name, f"{words / own.search_seconds:,.0f}", *ratios, f"{own.start_seconds:.2f}"
        print("|", " | ".join(cells), f"| {own.peak_megabytes:,.0f} |")


if __name__ == "__main__":
    main()
