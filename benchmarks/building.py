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
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from decoding import megabytes

from fairseq_detg.decoder.features.word_order import WordOrder
from fairseq_detg.decoder.grammars import GRAMMARS
from fairseq_detg.decoder.language_model import LM_FILE, LanguageModel
from fairseq_detg.text.conllu import format_tree, read_trees
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.links import format_links
from fairseq_detg.text.vocabulary import Vocabulary
from fairseq_detg.training.corpus.building import build_corpus
from fairseq_detg.training.corpus.folder import DataFolder, SetFiles
from fairseq_detg.training.ngrams import estimate
from fairseq_detg.training.rules import GrammarConfig, build_grammar

SHARED_WORDS = 100


def repeat(args: argparse.Namespace, times: int, folder: Path) -> None:
    given = DataFolder.scan(args.data, args.source_lang, args.target_lang).train
    built = build_corpus(given, args.target_lang, seed=1, threads=1)
    trees, corpus = list(read_trees(given.source, any_length=True)), built.corpus

    def copies(side: str, known: Vocabulary) -> Iterator[list[str]]:
        shared = set(known.words[:SHARED_WORDS])
        for copy in range(times):
            for words in corpus.sentences(side):
                yield [word if word in shared else f"{word}_{copy}" for word in words]

    sources = zip(built.kept * times, copies("source", corpus.vocabularies.words), strict=True)
    write_lines(folder / "trees", (format_tree(replace(trees[k], words=w)) for k, w in sources))
    write_lines(folder / "words", map(" ".join, copies("target", corpus.vocabularies.target)))
    write_lines(folder / "links", [*map(format_links, corpus.links())] * times)


def read(folder: Path) -> None:
    files = SetFiles("train", folder / "trees", [], folder / "words", folder / "links")
    build_corpus(files, "", seed=1, threads=1).corpus.save(folder)


def build(step: str, folder: Path) -> None:
    corpus = AlignedCorpus.load(folder)
    if step == "4-gram model":
        LanguageModel.compile(estimate(corpus.sentences("target"), 4)).save(folder / LM_FILE)
    elif step == "word order":
        WordOrder.train(corpus, folder)
    else:
        build_grammar(step, corpus, GrammarConfig(), folder)


def measured(job: Callable[[Path], None], folder: Path) -> str:
    before, start = set(folder.iterdir()), time.perf_counter()
    job(folder)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
    size = sum(file.stat().st_size for file in set(folder.iterdir()) - before) >> 20
    cpu = usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} | {cpu:.1f} | {megabytes(usage):,.0f} | {size:,}"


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
    for times in args.times:
        with tempfile.TemporaryDirectory(dir=args.folder) as scratch:
            folder = Path(scratch)
            apart(partial(repeat, args, times), folder)
            print(f"| reading the corpus | {times} | {apart(read, folder)} |", flush=True)
            corpus_files = set(folder.iterdir())
            for step in ("4-gram model", "word order", *args.grammars):
                print(f"| {step} | {times} | {apart(partial(build, step), folder)} |", flush=True)
                for file in set(folder.iterdir()) - corpus_files:
                    file.unlink()


if __name__ == "__main__":
    main()
