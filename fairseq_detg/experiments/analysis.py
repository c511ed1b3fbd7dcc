"""Where BLEU is lost: to the rules' coverage, to search, or to the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.parallel import ordered_map
from fairseq_detg.progress import tracked
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.sets import HeldOutSet
from fairseq_detg.training.metrics.bleu import Bleu
from fairseq_detg.training.tuning.pool import Pool

T = TypeVar("T")

_NBEST = 100
_WIDER = 5  # times the beam and the pop limit
_TIE = 1e-4
# Weights of the model's score, of the reference's n-grams, and of n-grams that it lacks.
_ORACLE = 0.3, 1.0, -0.2
_FORCED = 1.0, 0.0, -1000.0


@dataclass(frozen=True)
class Forced:
    """The model's scores of a segment's own translation, and of its reference if it has one."""

    score: float
    reference_score: float | None

    @property
    def verdict(self) -> str:
        if self.reference_score is None:
            return "unreachable"
        if abs(self.reference_score - self.score) < _TIE:
            return "chosen"
        return "search error" if self.reference_score > self.score else "model error"


class Analysis:
    """Compares lower-cased words with a set's first reference."""

    def __init__(self, decoder: TreeDecoder, held_out: HeldOutSet, threads: int) -> None:
        self._decoder, self._threads = decoder, threads
        self._pairs = list(zip(held_out.trees, held_out.reference_words[0], strict=True))
        self._matches = _core.ReferenceNgrams()
        self._guided = decoder.with_feature(self._matches)
        self._weights = list(decoder.weights.values())

    def force(self) -> Iterator[Forced]:
        def force(sentence: Prepared, reference: list[int]) -> Forced:
            (own,) = self._decoder.search_ids(sentence)
            found = self._guided_search(sentence, _FORCED)
            # The reference has no stray n-grams, so its score is the model's alone.
            scores = (each.score for each in (own, *found) if each.words == reference)
            return Forced(own.score, max(scores, default=None))

        return self._each(force, "forcing")

    def oracles(self) -> list[str]:
        """The lines of a report on the best BLEU that each part of the system would allow."""
        search = self._decoder.system.search
        wider = replace(search, beam=search.beam * _WIDER, pop_limit=search.pop_limit * _WIDER)

        def choices(sentence: Prepared, reference: list[int]) -> tuple[list[list[int]], bool]:
            nbest = self._decoder.search_ids(sentence, _NBEST)
            (wide,) = self._decoder.search_ids(sentence, search=wider)
            guided = [*nbest, *self._guided_search(sentence, _ORACLE)]
            picks = [
                nbest[0].words,
                wide.words,
                _closest(nbest, reference),
                _closest(guided, reference),
            ]
            return [reference, *picks], wide.score > nbest[0].score + _TIE

        rows, missed = zip(*self._each(choices, "searching"), strict=True)
        references, *columns = zip(*rows, strict=True)
        titles = [
            "the system's translations",
            f"with a search {_WIDER} times as wide; it scores higher in {np.mean(missed):.1%}",
            f"the closest to the reference of each {_NBEST}-best list",
            "the closest that the rules allow, as far as a search for it finds",
        ]
        return [
            f"{_bleu(column, references):6.2f}  {title}"
            for column, title in zip(columns, titles, strict=True)
        ]

    def _each(self, job: Callable[[Prepared, list[int]], T], title: str) -> Iterator[T]:
        def run(pair: tuple[Tree, list[str]]) -> T:
            (sentence,) = self._decoder.prepare([pair[0]])
            reference = self._decoder.encoder.target_ids(sentence, pair[1])
            sentence.core.attach(self._matches, _core.Reference(np.array(reference, np.int32)))
            return job(sentence, reference)

        return tracked(ordered_map(run, self._pairs, self._threads), title, len(self._pairs))

    def _guided_search(
        self, sentence: Prepared, shares: Sequence[float]
    ) -> list[_core.Translation]:
        weights = [shares[0] * weight for weight in self._weights] + [*shares[1:]]
        return self._guided.search_ids(sentence, _NBEST, weights)


def _closest(found: Sequence[_core.Translation], reference: list[int]) -> list[int]:
    scores = Bleu().sentence_scores(
        [_as_words(each.words) for each in found], [_as_words(reference)]
    )
    return found[int(np.argmax(scores))].words


def _bleu(translations: Sequence[list[int]], references: Sequence[list[int]]) -> float:
    pool = Pool(Bleu(), [[_as_words(reference)] for reference in references], 0)
    return pool.score([*map(_as_words, translations)])


def _as_words(ids: list[int]) -> list[str]:
    """BLEU only compares words, so their numbers can stand for them."""
    return [*map(str, ids)]
