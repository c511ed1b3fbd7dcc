"""What each group of features adds on dev, by translating with its weights at zero.

    python benchmarks/ablation.py WORK SYSTEM PATTERN...

A pattern is a regular expression for the names of the values to leave out. Most values are a cost
for each word, so the word count's weight is adjusted until the length is as before. Nothing else is
tuned again, which makes a loss an upper bound. BLEU is over tokens.
"""

import argparse
import re
from pathlib import Path

import numpy as np

from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_lines
from fairseq_detg.training.metrics.bleu import Bleu
from fairseq_detg.training.tuning.pool import Pool

SAMPLE_PERIOD = 8  # the length is matched on one sentence in this many
STEPS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("system", type=Path)
    parser.add_argument("patterns", nargs="+")
    args = parser.parse_args()
    decoder = TreeDecoder(args.system)
    references = [[line.split()] for line in read_lines(args.work / "data/dev.ref")]
    sentences = decoder.prepare(list(read_trees(args.work / "data/dev.conllu")))
    names, whole = list(decoder.weights), np.array(list(decoder.weights.values()))
    count = names.index("target_words")

    def totals(weights: np.ndarray) -> np.ndarray:
        lists = decoder.search_ids_batch(sentences[::SAMPLE_PERIOD], 1, weights.tolist())
        return np.sum([found[0].values for found in lists], 0)

    def report(weights: np.ndarray, label: str) -> None:
        lists = decoder.search_ids_batch(sentences, 1, weights.tolist())
        best = [s.target_words(found[0].words) for s, found in zip(sentences, lists, strict=True)]
        ratio = sum(map(len, best)) / sum(len(own[0]) for own in references)
        print(f"{Pool(Bleu(), references, 1).score(best):.2f}  {ratio:.3f}  {label}", flush=True)

    report(whole, "all features")
    before = totals(whole)
    for pattern in args.patterns:
        weights = whole * [not re.search(pattern, name) for name in names]
        weights[count] += (whole - weights) @ before / before[count]
        # The secant method. Its first step is a guess.
        step, excess = 0.1 * whole[count], totals(weights)[count] - before[count]
        for _ in range(STEPS):
            weights[count] += step
            last, excess = excess, totals(weights)[count] - before[count]
            step *= excess / (last - excess) if last != excess else 0
        weights[count] += step
        report(weights, f"without {pattern}")


if __name__ == "__main__":
    main()
