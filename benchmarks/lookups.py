"""Look-ups per second on one thread, for each joint model of the given systems.

    python benchmarks/lookups.py TREES SYSTEM...

Histories and words are drawn by their frequency. A cold look-up has a history that the sentence's
cache has not seen; in the warm figure, each history and affiliation comes with 20 words.
"""

import argparse
import time
from itertools import islice
from pathlib import Path

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.models.joint_scorer import JointScorer
from fairseq_detg.models.loading import load_scorer
from fairseq_detg.storage import Array, Arrays
from fairseq_detg.text.conllu import read_trees

SENTENCES, CONTEXTS, WORDS_PER_CONTEXT = 30, 2000, 20


def lookups_per_second(
    name: str, tables: Arrays, sentences: list[Arrays], words: Array, repeats: int
) -> float:
    random, seconds = np.random.default_rng(1), 0.0
    for sentence in sentences:
        queries = random.choice(words, (CONTEXTS, 6))
        affiliations = sentence.get(f"{name}.affiliations", [0])
        queries[:, 4:] = random.choice(affiliations, (CONTEXTS, 2))
        queries = queries.repeat(repeats, 0).astype(np.int32)
        queries[:, 3] = random.choice(words, len(queries))
        start = time.perf_counter()
        _core.look_up(tables, sentence, {"queries": queries})
        seconds += time.perf_counter() - start
    return len(sentences) * CONTEXTS * repeats / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trees", type=Path)
    parser.add_argument("systems", type=Path, nargs="+")
    args = parser.parse_args()
    trees = list(islice(filter(len, read_trees(args.trees)), SENTENCES))
    print("| model | kernels | cold look-ups/s | warm look-ups/s |\n|---|---|---|---|")
    for folder in args.systems:
        decoder = TreeDecoder(folder)
        prepared, counts = decoder.prepare(trees), decoder.vocabularies.target.counts
        core, limit = _core.Decoder(decoder.grammar, []), decoder.system.search.rule_limit
        candidates = [core.candidates(each.core, limit, False) for each in prepared]
        for name in decoder.system.scorers:
            scorer = load_scorer(name, folder, decoder.vocabularies)
            if not isinstance(scorer, JointScorer):
                continue
            sentences = scorer.annotate(prepared, candidates)
            words = scorer.model.target_words.encode(np.arange(len(counts)).repeat(counts))
            for kernels in _core.kernel_names():
                tables = scorer.tables(kernels)
                cold, warm = (
                    lookups_per_second(name, tables, sentences, words, repeats)
                    for repeats in (1, WORDS_PER_CONTEXT)
                )
                print(f"| {name} | {kernels} | {cold:,.0f} | {warm:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
