"""Finds the words that take over a negator beside them: 永远 不 is "never", and 不 能 "can 't"."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from fairseq_detg.text.negation import ANY, CARRIER_DISTANCES
from fairseq_detg.training.negation.sides import Side

_MIN_COUNT, _MIN_SHARE = 4, 0.3  # of the times that the two words are near each other
_MIN_UNLINKED = 0.2  # or else search would not delete the negator


def find_carriers(source: Side, target: Side) -> Iterator[tuple[int, int, int, int]]:
    """The rows of `NegationModel.carriers`."""
    unlinked, hosts = np.ones(len(source.words), bool), np.arange(len(target.words))
    unlinked[source.links] = False
    # A target word without links is in the rules of the word before it.
    hosts[np.setdiff1d(hosts[1:], target.links)] -= 1
    written = np.flatnonzero(target.negators[target.words])
    negator_at = np.full(len(target.words), -1)
    negator_at[hosts[written]] = written
    gives = np.full(len(source.words), -1)  # where each source word's negator is
    np.maximum.at(gives, source.links, negator_at[target.links])

    running = np.flatnonzero(source.negators[source.words])
    may_vanish = source.count(unlinked) >= _MIN_UNLINKED * source.count(running)
    # With no other rule to write, search would fall back on a second negator.
    may_vanish &= source.count(source.linked_to(target, ~target.negators)) > 0
    seen: Counter[tuple[int, int]] = Counter()
    fallbacks: dict[tuple[int, int], Counter[tuple[int, int]]] = defaultdict(Counter)
    for at in running[may_vanish[source.words[running]]].tolist():
        start, end = source.offsets[source.sentences[at] :][:2].tolist()
        for near in (at + distance for distance in CARRIER_DISTANCES):
            if start <= near < end and not source.negators[source.words[near]]:
                pair, place = (int(source.words[at]), int(source.words[near])), gives[near]
                seen[pair] += 1
                if place >= 0 and gives[at] in (-1, place):
                    host = ANY if hosts[place] == place else int(target.words[place - 1])
                    fallbacks[pair][host, int(target.words[place])] += 1
    for pair, own in fallbacks.items():
        if own.total() >= max(_MIN_COUNT, _MIN_SHARE * seen[pair]):
            yield *pair, *own.most_common(1)[0][0]
