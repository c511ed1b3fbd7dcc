"""Times the joint models' look-ups in our kernels and in ONNX Runtime, on one thread.

    python benchmarks/lookups.py TREES SYSTEM...

Histories and words are drawn by their frequency, and every look-up has a hidden layer to compute.
ONNX Runtime runs the same step, traced from the PyTorch model, with the same rows tabulated in
advance. The time of an empty call from Python is taken off, to stand for its C API.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fairseq_detg import _core
from fairseq_detg.decoder.scorers import JointScorer
from fairseq_detg.decoder.scorers.graph import Graph
from fairseq_detg.decoder.scorers.joint_inputs import HISTORY
from fairseq_detg.decoder.scorers.source_tree import SourceTree
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.models.cnn import InCnn
from fairseq_detg.models.convolutional_encoder import Windows
from fairseq_detg.models.loading import load_model
from fairseq_detg.models.tracing import GraphSpec, as_tensors, trace
from fairseq_detg.storage import Array, Arrays
from fairseq_detg.text.conllu import read_trees

SENTENCES, QUERIES, BATCH_SIZES = 10, 2048, (4, 16, 64, 256)


def tabulated(model: Any, layer: torch.nn.Linear) -> Callable[[Tensor], Tensor]:
    """The layer as a sum of rows, one for each word of a history."""
    embeddings = model.history_embedding.weight
    blocks = layer.weight.chunk(HISTORY, 1)
    table = torch.cat([embeddings @ block.T + layer.bias / HISTORY for block in blocks])
    starts = torch.arange(HISTORY) * len(embeddings)
    return lambda histories: sum(table[histories[:, k] + starts[k]] for k in range(HISTORY))


def look_up_function(model: Any) -> Callable[[dict[str, Tensor]], dict[str, Tensor]]:
    history = tabulated(model, model.from_history)
    signal = tabulated(model, model.signal) if isinstance(model, InCnn) else None
    output, bias = model.output.flat(model.output_embedding)

    def look_up(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        histories, words = inputs["histories"], inputs["words"]
        if signal:
            shifts = model.shifts(signal(histories))[:, None]
            source = model.term(Windows(inputs["sums"] + shifts, inputs["gates"], inputs["copies"]))
        else:
            source = inputs["source_terms"][inputs["own"]]
        if model.uses_previous:
            source = source + inputs["previous_terms"][inputs["previous"]]
        hidden = model.hidden(history(histories) + source)
        return {"scores": (hidden * output[words]).sum(1) + bias[words]}

    return look_up


def source_inputs(model: Any, scorer: JointScorer, tree: SourceTree, affiliations: Array) -> Arrays:
    sources = as_tensors(scorer.inputs.for_search(tree, affiliations))
    if isinstance(model, InCnn):
        parts = dict(zip(("sums", "gates", "copies"), model.windows(sources), strict=True))
    elif model.uses_previous:
        terms = model.terms(model.encode(sources), sources)
        parts = dict(zip(("source_terms", "previous_terms"), terms, strict=True))
    else:
        parts = {"source_terms": model.source_term(sources)}
    return {name: part.numpy() for name, part in parts.items()}


def draw(words: Array, affiliations: Array, count: int) -> tuple[Arrays, Array]:
    """The same queries for the graph and for the core."""
    random = np.random.default_rng(count)
    drawn, rows = (
        random.choice(words, (count, 4)),
        random.integers(len(affiliations), size=(2, count)),
    )
    inputs = {"histories": drawn[:, :3].copy(), "words": drawn[:, 3].copy()}
    queries = np.column_stack([drawn, *affiliations[rows]]).astype(np.int32)
    return {**inputs, "own": rows[0], "previous": rows[1]}, queries


def seconds(function: Callable[[], object]) -> float:
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def run_all(graph: Graph, batches: list[Arrays]) -> None:
    for batch in batches:
        graph(batch)


def compare(model: Any, scorer: JointScorer, trees: list[SourceTree]) -> None:
    counts = scorer.vocabularies.target.counts
    words = scorer.target_words.encode(np.arange(len(counts)).repeat(counts))

    def example(size: int) -> Arrays:
        tree, affiliations = model.random_sentence(size)
        return source_inputs(model, scorer, tree, affiliations) | draw(words, affiliations, size)[0]

    graph = Graph(trace(model, GraphSpec(look_up_function(model), example)).tobytes())
    trivial = GraphSpec(lambda inputs: {"scores": inputs["words"].float()}, example)
    empty = Graph(trace(model, trivial).tobytes())
    networks = {name: scorer.core_network(name) for name in _core.kernel_names()}
    for size in BATCH_SIZES:
        totals = dict.fromkeys([*networks, "onnx"], 0.0)
        for tree in trees:
            affiliations = np.arange(len(tree.words), dtype=np.int32) << 8 | 1
            inputs, queries = draw(words, affiliations, QUERIES)
            source, fixed = (
                scorer.source(tree, affiliations),
                source_inputs(model, scorer, tree, affiliations),
            )
            for name, network in networks.items():
                totals[name] += seconds(partial(network.look_up, source, queries, size))
            batches = [
                fixed | {name: array[start : start + size] for name, array in inputs.items()}
                for start in range(0, QUERIES, size)
            ]
            totals["onnx"] += seconds(partial(run_all, graph, batches))
            totals["onnx"] -= seconds(partial(run_all, empty, batches))
        micros = " | ".join(f"{1e6 * t / len(trees) / QUERIES:.2f}" for t in totals.values())
        print(f"| {model.scorer} | {size} | {micros} |", flush=True)


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("trees", type=Path)
    parser.add_argument("systems", type=Path, nargs="+")
    args = parser.parse_args()
    given = list(islice(filter(len, read_trees(args.trees)), SENTENCES))
    columns = ["model", "batch", *(f"{n}, µs" for n in [*_core.kernel_names(), "ONNX Runtime"])]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for folder in args.systems:
        decoder = TreeDecoder(folder)
        sentences = [decoder.encoder(tree).core for tree in given]
        trees = [SourceTree.of(each) for each in sentences]
        for name in decoder.system.scorers:
            scorer = decoder.folder.scorer(name, decoder.vocabularies)
            if isinstance(scorer, JointScorer):
                model = load_model(folder / scorer.checkpoint_file(), decoder.vocabularies)
                compare(model.eval(), scorer, trees)


if __name__ == "__main__":
    main()
