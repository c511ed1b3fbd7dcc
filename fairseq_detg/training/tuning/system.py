"""Tunes the weights of a system folder."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from fairseq_detg.decoder.rescorer import Rescorer
from fairseq_detg.decoder.system import NMT_FEATURE, TUNING_FILE, System
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.parallel import batched, ordered_map
from fairseq_detg.progress import tracked
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.misalignment import check_tuning_set
from fairseq_detg.training.corpus.sets import HeldOutSet
from fairseq_detg.training.tuning.optimizers import Weights
from fairseq_detg.training.tuning.rounds import Candidate, Round, TuningConfig, tune

logger = logging.getLogger(__name__)


def tune_system(
    folder: SystemFolder,
    dev: HeldOutSet,
    dev_file: Path,
    config: TuningConfig,
    threads: int,
    start: Mapping[str, float] | None = None,
) -> tuple[System, list[Round]]:
    """A weight starts from `start`, if it is there. `dev_file` is blamed for bad references."""
    system = folder.system
    decoder = TreeDecoder(folder.having(replace(system, rescored=0)))
    # What the neural scorers compute before search is the same in every round.
    batches = ordered_map(decoder.prepare, batched(dev.trees, BATCH_SIZE), threads)
    sentences = list(tracked(chain.from_iterable(batches), "scoring dev", len(dev.trees)))

    is_checked = False

    def translate(weights: Weights, nbest: int) -> Iterator[list[Candidate]]:
        nonlocal is_checked
        lists = ordered_map(lambda s: decoder.search_ids(s, nbest, weights), sentences, threads)
        best = []
        for sentence, found in zip(sentences, lists, strict=True):
            if not is_checked:
                best.append([word.lower() for word in decoder.spell_out(found[0], sentence).words])
            yield [(each.words, each.values) for each in found]
        if not is_checked:
            check_tuning_set(best, dev.reference_words[0], dev_file)
            is_checked = True

    references = [
        [decoder.encoder.target_ids(sentence, words) for words in several]
        for sentence, *several in zip(sentences, *dev.reference_words, strict=True)
    ]
    initial = {name: (start or {}).get(name, weight) for name, weight in decoder.weights.items()}
    rounds = tune(translate, references, list(initial.values()), config, threads)
    system = replace(system, weights=_best(rounds, decoder.weights))
    if system.rescored:
        system = tune_rescoring(folder.having(system), dev, config, threads)
    return system, rounds


def save_rounds(rounds: list[Round], folder: Path) -> None:
    record = {"version": 1, "dev_bleu": [tried.bleu for tried in rounds]}
    write_lines(folder / TUNING_FILE, [json.dumps(record)])


def tune_rescoring(
    folder: SystemFolder, dev: HeldOutSet, config: TuningConfig, threads: int
) -> System:
    """Search keeps its weights, so the lists are made and scored only once."""
    system = folder.system
    decoder = TreeDecoder(folder.having(replace(system, rescored=0)))
    rescore, initial = Rescorer(folder), {**system.weights, NMT_FEATURE: 0.0}

    def listed(tree: Tree, references: list[list[str]]) -> tuple[list[list[int]], list[Candidate]]:
        (sentence,) = decoder.prepare([tree])

        def ids(words: list[str]) -> list[int]:
            return decoder.encoder.target_ids(sentence, [word.lower() for word in words])

        found = rescore(tree, decoder.search(sentence, system.rescored), initial)
        return [*map(ids, references)], [
            (ids(t.words), [t.values[n] for n in initial]) for t in found
        ]

    rows = zip(dev.trees, *dev.reference_words, strict=True)
    results = ordered_map(lambda row: listed(row[0], list(row[1:])), rows, threads)
    references, lists = zip(*tracked(results, "rescoring dev", len(dev.trees)), strict=True)

    def ranked(weights: Weights, _: int) -> Iterator[list[Candidate]]:
        return (sorted(found, key=lambda each: -np.dot(each[1], weights)) for found in lists)

    rounds = tune(ranked, references, list(initial.values()), config, threads)
    return replace(system, rescoring_weights=_best(rounds, initial))


def _best(rounds: list[Round], names: Iterable[str]) -> dict[str, float]:
    best = max(rounds, key=lambda tried: tried.bleu)
    logger.info("keeping the weights with dev BLEU %.2f", best.bleu)
    return dict(zip(names, best.weights, strict=True))
