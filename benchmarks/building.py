"""Time and peak memory for building the count-based parts, on one thread.

    python benchmarks/building.py DATA [--times 1 10] [--grammars spans] [--folder SCRATCH]

`--times N` repeats the corpus. Each copy has words of its own in place of all but the 100 most
frequent, so the tables grow nearly N-fold too. Each step runs in a process of its own.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from decoding import megabytes

from fairseq_detg.corpus.aligned import AlignedCorpus
from fairseq_detg.corpus.building import build_corpus
from fairseq_detg.corpus.folder import DataFolder
from fairseq_detg.corpus.vocabulary import Vocabulary
from fairseq_detg.grammar.order import build_order_model
from fairseq_detg.grammar.tables import GRAMMARS, GrammarConfig, build_grammar
from fairseq_detg.lm.model import LM_FILE, LanguageModel
from fairseq_detg.lm.ngrams import estimate

SHARED_WORDS = 100


def read(args: argparse.Namespace, folder: Path) -> None:
    files = DataFolder.scan(args.data, args.source_lang, args.target_lang).train
    build_corpus(files, args.target_lang, seed=1, threads=1).corpus.save(folder)


def repeat(original: Path, times: int, folder: Path) -> None:
    corpus, arrays, vocabularies = AlignedCorpus.load(original), {}, {}
    for name, array in corpus.arrays.items():
        copies = [array] * times
        if name.endswith("offsets"):
            copies = [array[:1], *(array[1:] + copy * array[-1] for copy in range(times))]
        elif name in ("words", "target"):
            known = getattr(corpus.vocabularies, name)
            copies = [
                np.where(array < SHARED_WORDS, array, array + k * len(known)) for k in range(times)
            ]
            words = [f"{word} {copy}" for copy in range(times) for word in known.words]
            vocabularies[name] = Vocabulary(words, np.tile(known.counts, times))
        arrays[name] = np.concatenate(copies)
    AlignedCorpus(replace(corpus.vocabularies, **vocabularies), arrays).save(folder)


def build(step: str, folder: Path) -> None:
    corpus = AlignedCorpus.load(folder)
    if step == "4-gram model":
        LanguageModel.compile(estimate(corpus.sentences("target"), 4)).save(folder / LM_FILE)
    elif step == "word order":
        build_order_model(corpus, folder)
    else:
        build_grammar(step, corpus, GrammarConfig(), folder)


def measured(job: Callable[[Path], None], folder: Path) -> str:
    before, start = set(folder.iterdir()), time.perf_counter()
    job(folder)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    size = sum(file.stat().st_size for file in set(folder.iterdir()) - before) >> 20
    cpu = usage.ru_utime + usage.ru_stime
    return f"{seconds:.0f} | {cpu:.0f} | {megabytes(usage):,.0f} | {size:,}"


def apart(job: Callable[[Path], None], folder: Path) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measured, job, folder).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--times", type=int, nargs="+", default=[1])
    parser.add_argument("--grammars", choices=GRAMMARS, nargs="+", default=GRAMMARS)
    parser.add_argument("--folder", type=Path, help="for temporary files")
    parser.add_argument("--source-lang", default="zh")
    parser.add_argument("--target-lang", default="en")
    args = parser.parse_args()
    print("| step | copies | seconds | of CPU | peak memory, MB | file, MB |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory(dir=args.folder) as scratch:
        original, folder = Path(scratch), Path(scratch, "copies")
        print(f"| reading the corpus | 1 | {apart(partial(read, args), original)} |", flush=True)
        folder.mkdir()
        for times in args.times:
            apart(partial(repeat, original, times), folder)
            corpus_files = set(folder.iterdir())
            for step in ("4-gram model", "word order", *args.grammars):
                print(f"| {step} | {times} | {apart(partial(build, step), folder)} |", flush=True)
                for file in set(folder.iterdir()) - corpus_files:
                    file.unlink()


if __name__ == "__main__":
    main()
