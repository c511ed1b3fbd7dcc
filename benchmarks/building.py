"""Time and peak memory for building the rule tables and the language model, on one thread.

python benchmarks/building.py DATA [--source-lang zh] [--target-lang en]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from decoding import megabytes

from fairseq_detg.corpus.building import build_corpus
from fairseq_detg.corpus.folder import DataFolder
from fairseq_detg.grammar.tables import GRAMMARS, GrammarConfig, build_grammar
from fairseq_detg.lm.model import LM_FILE, LanguageModel
from fairseq_detg.lm.ngrams import estimate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--source-lang", default="zh")
    parser.add_argument("--target-lang", default="en")
    args = parser.parse_args()
    files = DataFolder.scan(args.data, args.source_lang, args.target_lang).train
    start = time.perf_counter()

    def report(step: str) -> None:
        nonlocal start
        peak = megabytes(resource.getrusage(resource.RUSAGE_SELF))
        print(f"| {step} | {time.perf_counter() - start:.0f} | {peak:,.0f} |", flush=True)
        start = time.perf_counter()

    print("| step | seconds | peak memory so far, MB |\n|---|---|---|")
    corpus = build_corpus(files, args.target_lang, seed=1, threads=1).corpus
    report("reading the corpus")
    with tempfile.TemporaryDirectory() as scratch:
        LanguageModel.compile(estimate(corpus.sentences("target"), 4)).save(Path(scratch, LM_FILE))
        report("4-gram model")
        for name in GRAMMARS:
            build_grammar(name, corpus, GrammarConfig(), Path(scratch))
            report(f"rules: {name}")


if __name__ == "__main__":
    main()
