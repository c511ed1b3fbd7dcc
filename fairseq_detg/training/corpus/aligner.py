"""Word alignment: the core's sampler, in both directions and on two views of the words.

Most words of a small corpus are too rare to align by themselves. So their stems are aligned too,
or in Chinese their characters. The links that the views agree on grow by grow-diag-final-and.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import regex
from anyascii import anyascii

from fairseq_detg import _core
from fairseq_detg.parallel import ordered_map
from fairseq_detg.progress import reporter
from fairseq_detg.storage import Int32Array, Int64Array
from fairseq_detg.storage.rows import gather_rows
from fairseq_detg.text.links import Link
from fairseq_detg.text.scripts import is_mostly
from fairseq_detg.training.corpus.columns import NumberColumn, Text

View = Callable[[str], list[str]]  # a word's pieces

_HAN = regex.compile(r"\p{Han}")
_STEM_LETTERS = 5
_POSITION_BITS = 16
# Each of the four alignments has two votes. Those of stems have three, so that where both agree
# they prevail over those of words that occur once.
_VOTES, _STEM_VOTES = 2, 3
_SURE_VOTES, _POSSIBLE_VOTES = 6, 3  # a possible link may join the sure ones


def _whole(word: str) -> list[str]:
    return [word]


def _characters(word: str) -> list[str]:
    return list(word) if _HAN.search(word) else [word]


def _stem(word: str) -> list[str]:
    """In ASCII, so that it is of a like length in any script, and has no accents."""
    if _HAN.search(word):  # its reading would be another word's too
        return [word]
    return [anyascii(word).lower()[:_STEM_LETTERS] or word]


@dataclass(frozen=True)
class _Pieces:
    """One side of the corpus in one view."""

    spellings: dict[str, int]
    numbers: Int32Array
    offsets: Int64Array  # of the sentences
    owners: Int32Array  # for each piece, the position of its word in the sentence

    @classmethod
    def of(cls, text: Text, view: View) -> "_Pieces":
        vocabulary, ids, offsets = text
        spellings: dict[str, int] = {}
        by_word = NumberColumn()
        for word in vocabulary.words:
            by_word.append([spellings.setdefault(each, len(spellings)) for each in view(word)])
        places, sizes = gather_rows(by_word.offsets(), ids)
        starts = np.r_[0, sizes.cumsum()]
        positions = np.arange(len(ids)) - offsets[:-1].repeat(np.diff(offsets))
        owners = positions.astype(np.int32).repeat(sizes)
        return cls(spellings, by_word.values()[places], starts[offsets], owners)

    def with_sentences(self, pieces: list[str]) -> _core.Sentences:
        """Each of those pieces is one more sentence."""
        more = np.array([self.spellings[piece] for piece in pieces], np.int32)
        ends = self.offsets[-1] + 1 + np.arange(len(more))
        return _core.Sentences(np.r_[self.numbers, more], np.r_[self.offsets, ends])


def align(source: Text, target: Text, seed: int, threads: int) -> Iterator[list[Link]]:
    """The same seed gives the same links. A pair with an empty side gets none."""

    def run(job: tuple[View, bool]) -> Int64Array:
        view, is_inverse = job
        return _align_view(*pieces[view], is_inverse, seed)

    finer = _characters if is_mostly(_HAN.pattern, source[0].words) else _stem
    views: list[View] = [_whole, finer]
    pieces = {view: (_Pieces.of(source, view), _Pieces.of(target, view)) for view in views}
    jobs = list(product(pieces, (False, True)))
    weights = [_STEM_VOTES if view is _stem else _VOTES for view, _ in jobs]
    found = list(ordered_map(run, jobs, threads))
    links, votes = np.unique(np.concatenate([*map(np.repeat, found, weights)]), return_counts=True)
    links, votes = links[votes >= _POSSIBLE_VOTES], votes[votes >= _POSSIBLE_VOTES]
    pairs = links >> 2 * _POSITION_BITS
    order = np.lexsort((-votes, pairs))
    rows = np.column_stack([links >> _POSITION_BITS, links])[order] % (1 << _POSITION_BITS)
    starts = pairs.searchsorted(np.arange(len(source[2])))
    sure = np.bincount(pairs[votes >= _SURE_VOTES], minlength=len(starts) - 1)
    for (start, end), count in zip(pairwise(starts.tolist()), sure.tolist(), strict=True):
        ranked = [(i, j) for i, j in rows[start:end].tolist()]
        yield _symmetrized({*ranked[:count]}, ranked[count:])


def _align_view(source: _Pieces, target: _Pieces, is_inverse: bool, seed: int) -> Int64Array:
    """Each distinct link as one number, made of its pair and its two positions."""
    # What both languages spell alike, such as a name or a number, is likely its own translation.
    shared = sorted(source.spellings.keys() & target.spellings.keys())
    given, linked = (target, source) if is_inverse else (source, target)
    with reporter("aligning") as report:
        sides = given.with_sentences(shared), linked.with_sentences(shared)
        choices = _core.align_words(*sides, seed, report)[: len(linked.numbers)]
    (pieces,) = np.nonzero(choices >= 0)
    pairs = linked.offsets.searchsorted(pieces, "right") - 1
    ends = given.owners[given.offsets[pairs] + choices[pieces]], linked.owners[pieces]
    left, right = ends[::-1] if is_inverse else ends
    keys: Int64Array = np.sort((pairs << _POSITION_BITS | left) << _POSITION_BITS | right)
    return keys[np.diff(keys, prepend=-1) > 0]


def _symmetrized(links: set[Link], ranked: list[Link]) -> list[Link]:
    """Grow-diag-final-and (Koehn et al. 2003), from the sure links by the `ranked` others."""
    sources, targets = {i for i, _ in links}, {j for _, j in links}

    def add(i: int, j: int) -> None:
        links.add((i, j))
        sources.add(i)
        targets.add(j)

    size = -1
    while size < len(links):
        size = len(links)
        for i, j in ranked:
            is_wanted = i not in sources or j not in targets
            if is_wanted and not links.isdisjoint(product((i - 1, i, i + 1), (j - 1, j, j + 1))):
                add(i, j)
    for i, j in ranked:
        if i not in sources and j not in targets:
            add(i, j)
    return sorted(links)
