"""Word alignment: eflomal's model, in both directions and on two views of the words.

Most words of a small corpus are too rare to align by themselves. So their stems are aligned too,
or in Chinese their characters. The links that the views agree on grow by grow-diag-final-and.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise, product

import numpy as np
import regex
from anyascii import anyascii
from thot import alignment

from fairseq_detg.parallel import ordered_map
from fairseq_detg.progress import tracked
from fairseq_detg.storage import Int32Array
from fairseq_detg.text.links import Link
from fairseq_detg.text.scripts import is_mostly
from fairseq_detg.training.corpus.columns import NumberColumn

Sentences = Sequence[Sequence[str]]
View = Callable[[str], list[str]]  # a word's pieces

_HAN = regex.compile(r"\p{Han}")
_STEM_LETTERS = 5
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


def align(sources: Sentences, targets: Sentences, seed: int, threads: int) -> Iterator[list[Link]]:
    """The same seed gives the same links. A pair with an empty side gets none."""

    def run(job: tuple[View, bool]) -> list[Int32Array]:
        view, is_inverse = job
        if is_inverse:
            return [links[:, ::-1] for links in _align_view(targets, sources, view, seed)]
        return _align_view(sources, targets, view, seed)

    sample = [word for sentence in sources[:: len(sources) // 100 + 1] for word in sentence]
    finer = _characters if is_mostly(_HAN.pattern, sample) else _stem
    jobs = list(product((_whole, finer), (False, True)))
    for found in zip(*ordered_map(run, jobs, threads), strict=True):
        votes = Counter[Link]()
        for (view, _), links in zip(jobs, found, strict=True):
            for i, j in links.tolist():
                votes[i, j] += _STEM_VOTES if view is _stem else _VOTES
        yield _symmetrized(votes)


def _align_view(sources: Sentences, targets: Sentences, view: View, seed: int) -> list[Int32Array]:
    """For each pair, one row for each link."""
    model = alignment.EflomalAlignmentModel()
    model.seed = seed
    model.deterministic = True
    model.emit_training_alignments = True
    numbers: dict[str, str] = {}

    @cache
    def pieces(word: str) -> list[str]:
        """thot reserves words such as NULL, so it only gets to see numbers."""
        return [numbers.setdefault(piece, str(len(numbers))) for piece in view(word)]

    usable = []
    seen: tuple[set[str], set[str]] = set(), set()
    for pair in zip(sources, targets, strict=True):
        sides = [[piece for word in side for piece in pieces(word)] for side in pair]
        usable.append(all(0 < len(side) <= model.max_sentence_length for side in sides))
        if usable[-1]:
            model.add_sentence_pair(sides[0], sides[1])
            for known, side in zip(seen, sides, strict=True):
                known.update(side)
    # What both languages spell alike, such as a name or a number, is likely its own translation.
    for piece in sorted(seen[0] & seen[1]):
        model.add_sentence_pair([piece], [piece])
    model.start_training()
    for _ in tracked(range(model.scheduled_iterations), "aligning"):
        model.train()
    model.end_training()

    column, index = NumberColumn(), 0
    for is_usable, *pair_words in zip(usable, sources, targets, strict=True):
        links: set[Link] = set()
        if is_usable:
            own, other = ([k for k, w in enumerate(side) for _ in pieces(w)] for side in pair_words)
            matrix = model.get_training_alignment(index)[1].to_numpy()
            links = {(own[i], other[j]) for i, j in np.argwhere(matrix).tolist()}
            index += 1
        column.append(end for link in sorted(links) for end in link)
    rows = column.values().reshape(-1, 2)
    return [rows[start:end] for start, end in pairwise((column.offsets() // 2).tolist())]


def _symmetrized(votes: Counter[Link]) -> list[Link]:
    """Grow-diag-final-and (Koehn et al. 2003), which takes the links with more votes first."""
    links = {link for link, count in votes.items() if count >= _SURE_VOTES}
    ranked = [link for link, count in votes.most_common() if _POSSIBLE_VOTES <= count < _SURE_VOTES]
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
