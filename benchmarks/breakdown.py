"""BLEU by sentence length and by construction, for the outputs of any programs.

python benchmarks/breakdown.py TREES REFERENCE OUTPUT... [--words 的 把 被]
"""

import argparse
from pathlib import Path

from fairseq_detg.pipeline.sacrebleu_metrics import bleu_metric
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_parallel_lines
from fairseq_detg.text.tree import Tree

LENGTHS = ((1, 10), (11, 20), (21, 40), (41, 1000))


def clauses(tree: Tree) -> int:
    """Those that stand side by side: the root, and the verbs joined to another."""
    words = zip(tree.upos, tree.relations, strict=True)
    return 1 + sum(r == "parataxis" or (tag, r) == ("VERB", "conj") for tag, r in words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trees", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("outputs", type=Path, nargs="+")
    parser.add_argument("--words", nargs="+", default=[], help="that mark a construction")
    parser.add_argument("--target-lang", default="en")
    args = parser.parse_args()
    trees = list(read_trees(args.trees))
    reference, *outputs = (
        read_parallel_lines(path, len(trees), args.trees)
        for path in (args.reference, *args.outputs)
    )
    groups = {f"{a} to {b} words": [a <= len(tree) <= b for tree in trees] for a, b in LENGTHS}
    groups |= {f"with {word}": [word in tree.words for tree in trees] for word in args.words}
    groups["with an adposition"] = ["ADP" in tree.upos for tree in trees]
    groups["three or more clauses in a row"] = [clauses(tree) >= 3 for tree in trees]

    print(f"| sentences | count | {' | '.join(path.stem for path in args.outputs)} |")
    print("|---" * (2 + len(outputs)) + "|")
    metric = bleu_metric(args.target_lang)
    for name, flags in groups.items():
        chosen = [k for k, flag in enumerate(flags) if flag]
        if chosen:
            wanted = [[reference[k] for k in chosen]]
            scores = (metric.corpus_score([lines[k] for k in chosen], wanted) for lines in outputs)
            print(f"| {name} | {len(chosen)} | {' | '.join(f'{s.score:.1f}' for s in scores)} |")


if __name__ == "__main__":
    main()
