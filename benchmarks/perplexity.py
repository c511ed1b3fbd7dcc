"""The joint models' perplexity on dev, with the exact softmax, and their mean |log Z|.

    python benchmarks/perplexity.py WORK SYSTEM...

Dev has no links, so it is aligned together with the training pairs first.
"""

import argparse
import math
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from fairseq_detg import _core
from fairseq_detg.criterions.joint_nll import JointNll
from fairseq_detg.decoder.system import System
from fairseq_detg.models.loading import load_model
from fairseq_detg.storage import Array
from fairseq_detg.tasks.sentence_dataset import SentenceDataset
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.lines import read_lines
from fairseq_detg.training.corpus.aligner import align
from fairseq_detg.training.corpus.columns import WordColumn


def joined(rows: list[list[int]]) -> Array:
    return np.array(list(chain.from_iterable(rows)), np.int32)


def offsets(rows: list[list[int]]) -> Array:
    return np.cumsum([0, *map(len, rows)])


def aligned_dev(data: Path, corpus: AlignedCorpus, threads: int) -> _core.Corpus:
    trees, known = list(read_trees(data / "dev.conllu")), corpus.vocabularies
    targets = [line.split() for line in read_lines(data / "dev.ref")]
    sources = [*corpus.sentences("source"), *(tree.words for tree in trees)]
    sides = WordColumn(sources), WordColumn([*corpus.sentences("target"), *targets])
    links = list(align(sides[0].finish(), sides[1].finish(), 1, threads))[len(corpus) :]
    columns = {
        name: [getattr(known, name).encode(getattr(tree, name)).tolist() for tree in trees]
        for name in ("words", "tags", "upos", "relations")
    }
    columns["heads"] = [tree.heads for tree in trees]
    columns["target"] = [known.target.encode(words).tolist() for words in targets]
    for side, name in enumerate(("link_sources", "link_targets")):
        columns[name] = [[link[side] for link in own] for own in links]
    rows = {"source": "words", "target": "target", "link": "link_sources"}
    return _core.Corpus(
        **{name: joined(column) for name, column in columns.items()},
        **{f"{kind}_offsets": offsets(columns[name]) for kind, name in rows.items()},
    )


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("systems", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    corpus = AlignedCorpus.load(args.work / "data")
    dev = aligned_dev(args.work / "data", corpus, args.threads)
    linked = np.flatnonzero(np.diff(dev.link_offsets))
    print("| system | model | perplexity | mean abs. log Z |\n|---|---|---|---|")
    for folder in args.systems:
        for name in (n for n in System.load(folder).scorers if n not in ("detg", "prefix")):
            model = load_model(folder / f"{name}.pt", corpus.vocabularies).eval()
            dataset, criterion = SentenceDataset(dev, linked, model, False), JointNll(None, 0)
            batches = dataset.batch_by_size(dataset.ordered_indices(), 256, None)
            logs = [criterion(model, dataset.collater(list(batch)))[2] for batch in batches]
            nll, log_z, words = (
                sum(log[n] for log in logs) for n in ("nll", "abs_log_z", "ntokens")
            )
            print(f"| {folder.name} | {name} | {math.exp(nll / words):.2f} | {log_z / words:.2f} |")


if __name__ == "__main__":
    main()
