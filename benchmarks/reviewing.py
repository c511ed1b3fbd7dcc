"""How well confidence ranks translations, and what learning from each reference gains.

    python benchmarks/reviewing.py WORK/systems/NAME SOURCE REFERENCE

The system is not changed: the corrections go to a temporary folder.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from sacrebleu import BLEU, CHRF
from scipy.stats import spearmanr

from fairseq_detg import Translator
from fairseq_detg.decoder.corrections.store import CORRECTIONS_FILE
from fairseq_detg.text.lines import read_lines


def rank(translator: Translator, lines: list[str], references: list[str]) -> list[str]:
    """Returns the translations."""
    found = [best for (best,) in translator.nbest(lines, 1)]
    texts, chrf = list(map(translator.finish, found)), CHRF(lowercase=True)
    scores = [
        chrf.sentence_score(a, [b]).score / 100 for a, b in zip(texts, references, strict=True)
    ]
    confidences = [each.confidence for each in found]
    per_word = [each.score / max(1, len(each.words)) for each in found]
    for name, values in (("confidence", confidences), ("score per word", per_word)):
        print(f"rank correlation of {name} with chrF: {spearmanr(values, scores).statistic:.3f}")
    print(f"mean confidence {np.mean(confidences):.3f}, mean chrF {np.mean(scores):.3f}")
    return texts


def learn_in_order(translator: Translator, lines: list[str], references: list[str]) -> list[str]:
    texts, seconds = [], []
    for pair in zip(lines, references, strict=True):
        texts += translator.translate(pair[:1])
        start = time.perf_counter()
        translator.learn([pair])
        seconds.append(time.perf_counter() - start)
    print(f"learning a pair: {1000 * np.median(seconds):.0f} ms, at most {1000 * max(seconds):.0f}")
    return texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("system", "source", "reference"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--no-learning", action="store_true")
    args = parser.parse_args()
    lines, references = list(read_lines(args.source)), list(read_lines(args.reference))
    with tempfile.TemporaryDirectory() as folder:
        for file in args.system.resolve().iterdir():
            if file.name != CORRECTIONS_FILE:
                Path(folder, file.name).symlink_to(file)
        translator = Translator.load(folder)
        for step in [rank] if args.no_learning else [rank, learn_in_order]:
            print(
                BLEU(lowercase=True).corpus_score(step(translator, lines, references), [references])
            )


if __name__ == "__main__":
    main()
