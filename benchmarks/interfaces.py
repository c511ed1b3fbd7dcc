"""Times every way to translate with one system, and if asked, each stage of training.

    python benchmarks/interfaces.py WORK/systems/NAME TEXT [--lines N...] [--train KEY=VALUE...]

TEXT is raw source text that the system was not tuned on. Its shortest and its longest quarter are
each repeated up to the number of lines. Every run is a process of its own, timed in CPU seconds.
The cost of a word leaves out the time for one line, which is mostly loading.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from itertools import cycle, islice, product
from pathlib import Path

from decoding import in_new_process, megabytes, wait

from fairseq_detg import Translator
from fairseq_detg.text.conllu import format_tree
from fairseq_detg.text.lines import read_lines, write_lines

BIN = Path(sys.executable).parent
GLOSSARY_TERMS = 10_000
API = """
import sys
from fairseq_detg import Translator
translator, lines = Translator.load(sys.argv[1]), open(sys.argv[2], encoding="utf-8").readlines()
"""
Command = Sequence[str | Path]


def commands(system: Path, folder: Path, checkpoints: str) -> dict[str, Command]:
    """The batch API comes first, since the others are compared with it."""
    python, given = [sys.executable, "-c"], [system, "--input", folder / "text"]
    translate = [BIN / "detg", "translate", *given, "--threads", "1"]
    fairseq = [folder, "--task", "detg_edges", "--system", system, "--path", checkpoints]
    return {
        "API, batch": [*python, f"{API}translator.translate(lines)", system, folder / "text"],
        "API, line by line": [
            *(*python, f"{API}for line in lines: translator.translate([line])"),
            *(system, folder / "text"),
        ],
        "detg translate": translate,
        "glossary": [*translate, "--glossary", folder / "terms.tsv"],
        "10-best": [*translate, "--nbest", "10"],
        "explain": [BIN / "detg", "explain", *given],
        "fairseq-generate": [BIN / "fairseq-generate", *fairseq, "--gen-subset", "timed"],
        "fairseq-interactive": [BIN / "fairseq-interactive", *fairseq, "--input", folder / "text"],
    }


def measure(command: Command) -> tuple[float, float, str]:
    """CPU seconds, peak megabytes, and the messages."""
    # A child's peak memory starts at its parent's, so the parent must be small.
    return in_new_process(run, command)


def run(command: Command) -> tuple[float, float, str]:
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        usage, messages = wait(process, log)
    if process.returncode:
        sys.exit(f"{command[0]} failed:\n{messages[-2000:]}")
    return usage.ru_utime + usage.ru_stime, megabytes(usage), messages


def write_input(translator: Translator, lines: list[str], count: int, folder: Path) -> int:
    """Returns the number of its words."""
    trees = list(translator.reader().trees(lines))
    write_lines(folder / "text", islice(cycle(lines), count))
    write_lines(folder / "timed.conllu", islice(cycle(map(format_tree, trees)), count))
    return sum(islice(cycle(map(len, trees)), count))


def time_translating(system: Path, text: Path, counts: list[int], only: str, folder: Path) -> None:
    translator, data = Translator.load(system), system.parents[1] / "data"
    for file in data.glob("[!.]*"):
        (folder / file.name).symlink_to(file)
    known = [
        w for w in translator.decoder.vocabularies.words.words if w.isalpha() and w == w.lower()
    ]
    terms = random.Random(1).sample(known, min(GLOSSARY_TERMS, len(known)))
    languages = translator.decoder.system.source_lang, translator.decoder.system.target_lang
    write_lines(folder / "terms.tsv", ["\t".join(languages), *(f"{term}\tterm" for term in terms)])
    paths = [system / f"{name}.pt" for name in translator.decoder.system.scorers]
    every = commands(system, folder, ":".join(map(str, paths or [data / "no_scorer.pt"])))
    chosen = {n: c for k, (n, c) in enumerate(every.items()) if not k or re.search(only, n)}

    lines = sorted(filter(None, read_lines(text)), key=len)
    quarters = {"short": lines[: len(lines) // 4], "long": lines[-(len(lines) // 4) :]}
    write_input(translator, lines[len(lines) // 2 :][:1], 1, folder)
    starts = {name: measure(command)[0] for name, command in chosen.items()}
    print("| interface | input | one line, s | µs a word | times the batch | peak memory, MB |")
    print("|---|---|---|---|---|---|")
    for count, (length, own) in product(counts, quarters.items()):
        words, batch = write_input(translator, own, count, folder), 0.0
        for name, command in chosen.items():
            seconds, memory, _ = measure(command)
            cost = 1e6 * (seconds - starts[name]) / words
            batch = batch or cost
            print(
                f"| {name} | {count:,} {length} | {starts[name]:.2f} | {cost:,.0f} "
                f"| {cost / batch:.2f} | {memory:,.0f} |",
                flush=True,
            )


def time_training(settings: list[str], folder: Path) -> None:
    command = [BIN / "detg", "run", *settings, f"work_dir={folder / 'work'}", "threads=1"]
    seconds, memory, messages = measure(command)
    print("\n| stage | seconds by the clock |\n|---|---|")
    for name, spent in re.findall(r"(\w+): done in (\d+) s", messages):
        print(f"| {name} | {spent} |")
    print(f"\nIn all, {seconds:,.0f} CPU seconds and {memory:,.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("system", type=Path)
    parser.add_argument("text", type=Path)
    parser.add_argument("--lines", type=int, nargs="*", default=[1000, 100_000])
    parser.add_argument("--only", default="", help="a pattern for the interfaces' names")
    parser.add_argument("--train", nargs="+", help="settings for `detg run`")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_translating(args.system.absolute(), args.text, args.lines, args.only, Path(folder))
        if args.train:
            time_training(args.train, Path(folder))


if __name__ == "__main__":
    main()
