"""Tunes the weights of a system folder."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.rescorer import Rescorer
from fairseq_detg.decoder.scorers import Scorer
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.decoder.system import NMT_FEATURE, System
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.target_text import TargetText
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.parallel import batched, ordered_map
from fairseq_detg.progress import tracked
from fairseq_detg.training.corpus.misalignment import check_tuning_set
from fairseq_detg.training.corpus.sets import HeldOutSet
from fairseq_detg.training.metrics import METRICS, Words
from fairseq_detg.training.tuning.history import History
from fairseq_detg.training.tuning.optimizers import Weights
from fairseq_detg.training.tuning.rounds import Candidate, Round, TuningConfig, tune

logger = logging.getLogger(__name__)

_WORD_COUNT = "target_words"


def tune_system(
    folder: SystemFolder,
    dev: HeldOutSet,
    dev_file: Path,
    config: TuningConfig,
    threads: int,
    start: Mapping[str, float] | None = None,
) -> tuple[System, History]:
    """`start` overrides initial weights by name. Errors about the references name `dev_file`."""
    system = folder.system
    decoder = TreeDecoder(folder.having(replace(system, rescored=0)))
    initial = {name: (start or {}).get(name, weight) for name, weight in decoder.weights.items()}
    added = [each for each in decoder.scorers if start and not _has_weights(each, start)]
    if _WORD_COUNT in initial:
        initial[_WORD_COUNT] += sum(each.word_cost for each in added)
    rival = None
    if decoder.second_pass:
        # A longer list would widen its beam, and so tune another search.
        config = replace(config, nbest=min(config.nbest, system.search.prefix_beam))
        if start and decoder.second_pass in added:
            rival = [start.get(name, 0) for name in initial]  # the system without its scorers
    # What the neural scorers compute before search is the same in every round.
    batches = ordered_map(decoder.prepare, batched(dev.trees, BATCH_SIZE), threads)
    sentences = list(tracked(chain.from_iterable(batches), "scoring dev", len(dev.trees)))

    known, text = decoder.vocabularies.target.words, decoder.encoder.target_text
    references = _references(dev)
    is_checked = False

    def translate(weights: Weights, nbest: int) -> Iterator[list[Candidate]]:
        nonlocal is_checked
        search = partial(decoder.search_ids_batch, nbest=nbest, weights=weights)
        lists = chain.from_iterable(ordered_map(search, batched(sentences, BATCH_SIZE), threads))
        best = []
        for sentence, found, own in zip(sentences, lists, references, strict=True):
            candidates = _cut_like(own, _candidates(found, sentence, known), sentence, text)
            best.append(candidates[0][0])
            yield candidates
        if not is_checked:
            check_tuning_set(best, dev.reference_words[0], dev_file)
            is_checked = True

    first, has_short_lists = list(initial.values()), bool(decoder.second_pass)
    rounds = tune(translate, references, first, config, threads, has_short_lists, rival)
    system = replace(system, weights=_best(rounds, initial, config))
    if system.rescored:
        system = tune_rescoring(folder.having(system), dev, config, threads)
    return system, History(config.metric, _label(config), [tried.score for tried in rounds])


def _has_weights(scorer: Scorer, weights: Mapping[str, float]) -> bool:
    names = (name for part in scorer.core_features() for name, _ in part.initial_weights())
    return any(name in weights for name in names)


def tune_rescoring(
    folder: SystemFolder, dev: HeldOutSet, config: TuningConfig, threads: int
) -> System:
    """Search keeps its weights, so the lists are made and scored only once."""
    system = folder.system
    decoder = TreeDecoder(folder.having(replace(system, rescored=0)))
    rescore, initial = Rescorer(folder), {**system.weights, NMT_FEATURE: 0.0}
    text, references = decoder.encoder.target_text, _references(dev)

    def listed(number: int) -> list[Candidate]:
        tree = dev.trees[number]
        (sentence,) = decoder.prepare([tree])
        candidates: list[Candidate] = [
            (text.lower(each.words), [each.values[name] for name in initial])
            for each in rescore(tree, decoder.search(sentence, system.rescored), initial)
        ]
        return _cut_like(references[number], candidates, sentence, text)

    size = len(dev.trees)
    lists = list(tracked(ordered_map(listed, range(size), threads), "rescoring dev", size))

    def ranked(weights: Weights, _: int) -> Iterator[list[Candidate]]:
        return (sorted(found, key=lambda each: -np.dot(each[1], weights)) for found in lists)

    rounds = tune(ranked, references, list(initial.values()), config, threads)
    return replace(system, rescoring_weights=_best(rounds, initial, config))


def _candidates(
    found: Iterable[_core.Translation], sentence: Prepared, known: Sequence[str]
) -> list[Candidate]:
    """Search numbers a sentence's copied words after the vocabulary's, and both are lower-cased.

    This is much quicker than `spell_out`, which also gathers links and rules.
    """
    size = len(known)
    copied = {number: word for word, number in sentence.new_ids.items()}
    return [
        ([known[word] if word < size else copied[word] for word in each.words], each.values)
        for each in found
    ]


def _cut_like(
    references: Sequence[Words], candidates: list[Candidate], sentence: Prepared, text: TargetText
) -> list[Candidate]:
    """Search writes an address or a tag as one word, where a reference mostly has several.

    Left whole, it would match nothing, and make every translation seem too short.
    """
    written = (word for at in sentence.source.constraints for word in sentence.copies[at][1])
    unmatched = set(text.lower(written)).difference(*references)
    cuts = {word: parts for word in unmatched if len(parts := text.tokenizer(word)) > 1}
    if not cuts:
        return candidates
    return [
        ([part for word in words for part in cuts.get(word, (word,))], values)
        for words, values in candidates
    ]


def _references(dev: HeldOutSet) -> list[Sequence[Words]]:
    return list(zip(*dev.reference_words, strict=True))


def _label(config: TuningConfig) -> str:
    return METRICS[config.metric]().label


def _best(rounds: list[Round], names: Iterable[str], config: TuningConfig) -> dict[str, float]:
    best = max(rounds, key=lambda tried: tried.score)
    logger.info("keeping the weights with dev %s %.2f", _label(config), best.score)
    return dict(zip(names, best.weights, strict=True))
