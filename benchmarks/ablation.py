"""What each group of features adds on dev, by tuning without it on one set of n-best lists.

    python benchmarks/ablation.py WORK SYSTEM PATTERN...

A pattern is a regular expression for the names of the values to leave out. BLEU is over tokens,
and cross-validated: each quarter of dev is ranked by weights that were tuned on the other three.
The lists come from the whole system, so a part gets no credit for the candidates that it finds.
"""

import argparse
import re
from pathlib import Path

import numpy as np

from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_lines
from fairseq_detg.training.metrics.bleu import Bleu
from fairseq_detg.training.tuning.expected_score import smooth_optimum
from fairseq_detg.training.tuning.pool import Pool

FOLDS, SPLITS = 4, 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("system", type=Path)
    parser.add_argument("patterns", nargs="+")
    parser.add_argument("--nbest", type=int, default=24)
    args = parser.parse_args()
    decoder, bleu = TreeDecoder(args.system), Bleu()
    references = [[line.split()] for line in read_lines(args.work / "data/dev.ref")]
    values, statistics = [], []
    for tree, own in zip(read_trees(args.work / "data/dev.conllu"), references, strict=True):
        (sentence,) = decoder.prepare([tree])
        found = decoder.search_ids(sentence, args.nbest)
        values.append(np.array([each.values for each in found]))
        words = [sentence.target_words(each.words) for each in found]
        statistics.append(np.asarray(bleu.statistics(words, own), np.float32))

    def cross_validate(kept: np.ndarray, seed: int) -> float:
        rows = [np.ascontiguousarray(own[:, kept]) for own in values]
        start = np.array(list(decoder.weights.values()))[kept]
        spread = np.mean([np.cov(own.T, bias=True) for own in rows], 0) + 0.1 * np.eye(len(start))
        folds, total = np.random.default_rng(seed).permutation(len(rows)) % FOLDS, 0
        for fold in range(FOLDS):
            (tuning,) = np.nonzero(folds != fold)
            pool = Pool(bleu, [references[k] for k in tuning], len(start))
            for number, k in enumerate(tuning):
                pool.core.add(number, rows[k], statistics[k])
            weights = smooth_optimum(pool, start, spread)
            for k in np.flatnonzero(folds == fold):
                total += statistics[k][(rows[k] @ weights).argmax()].astype(float)
        return bleu.score(total[None])[0]

    for pattern in ("", *args.patterns):
        kept = np.array([not (pattern and re.search(pattern, name)) for name in decoder.weights])
        scores = [cross_validate(kept, seed) for seed in range(SPLITS)]
        print(f"{np.mean(scores):.2f} ± {np.std(scores):.2f}  without {pattern or 'nothing'}")


if __name__ == "__main__":
    main()
