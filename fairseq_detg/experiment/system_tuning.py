"""Tunes the weights of a system folder."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

from fairseq_detg.corpus.sets import HeldOutSet
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.parallel import batched, ordered_map
from fairseq_detg.progress import tracked
from fairseq_detg.tuning.optimizers import Weights
from fairseq_detg.tuning.rounds import Candidate, TuningConfig, tune

logger = logging.getLogger(__name__)


def tune_system(
    folder: Path,
    dev: HeldOutSet,
    config: TuningConfig,
    seed: int,
    threads: int,
    start: Mapping[str, float] | None = None,
) -> None:
    """Starts from the system's weights, except for those in `start`."""
    decoder = TreeDecoder(folder)
    # What the neural scorers compute before search is the same in every round.
    batches = ordered_map(decoder.prepare, batched(dev.trees, BATCH_SIZE), threads)
    sentences = list(tracked(chain.from_iterable(batches), "scoring dev", len(dev.trees)))

    def translate(weights: Weights, nbest: int) -> Iterator[list[Candidate]]:
        def candidates(sentence: Prepared) -> list[Candidate]:
            return [
                (found.words, found.values)
                for found in decoder.search_ids(sentence, nbest, weights)
            ]

        return ordered_map(candidates, sentences, threads)

    references = [
        [decoder.encoder.target_ids(sentence, words) for words in several]
        for sentence, *several in zip(sentences, *dev.reference_words, strict=True)
    ]
    initial = {**decoder.weights, **(start or {})}
    rounds = tune(translate, references, list(initial.values()), config, seed, threads)
    best = max(rounds, key=lambda tried: tried.bleu)
    logger.info("keeping the weights with dev BLEU %.2f", best.bleu)
    weights = dict(zip(decoder.weights, best.weights, strict=True))
    replace(decoder.system, weights=weights).save(folder)
