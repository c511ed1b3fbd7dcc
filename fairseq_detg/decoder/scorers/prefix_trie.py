"""The prefix trie of the strings that DETG scores, so that it computes each prefix only once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fairseq_detg.decoder.scorers.shortlist import BOUNDARY
from fairseq_detg.storage import Array, Arrays

PADDING = -1


class Level(NamedTuple):
    """The arcs that leave the prefixes of one length. Each arc predicts one word."""

    parents: Array  # the prefix that each arc leaves
    words: Array
    strings: Array  # those that reach this level
    arcs: Array  # the one that each of those strings takes, numbered across all levels
    step: Arrays | None  # the indices for `StringGenerator.step`; None on the last level


def distinct_words(strings: Array) -> Array:
    """Sorted, so that BOUNDARY is the first."""
    return np.unique(strings[strings != PADDING])


def trie_levels(owners: Array, strings: Array, vocabulary: Array) -> Iterator[Level]:
    """String i starts from the root `owners[i]`. It ends in BOUNDARY, followed by PADDING."""
    live, nodes, node_owners = np.arange(len(strings)), owners, np.arange(owners.max() + 1)
    base, arc_count = vocabulary[-1] + 1, 0
    for column in strings.T:
        arcs, arc_of_string = np.unique(nodes * base + column[live], return_inverse=True)
        parents, words = np.divmod(arcs, base)
        goes_on = words != BOUNDARY
        node_owners = node_owners[parents[goes_on]]
        extended, parent_of_node = np.unique(parents[goes_on], return_inverse=True)
        step = {
            "extended": extended,
            "parents": parent_of_node,
            "owners": node_owners,
            "words": np.searchsorted(vocabulary, words[goes_on]),
        }
        yield Level(
            parents, words, live, arc_count + arc_of_string, step if len(extended) else None
        )
        if not len(extended):
            return
        still_live = goes_on[arc_of_string]
        live, nodes = live[still_live], (goes_on.cumsum() - 1)[arc_of_string[still_live]]
        arc_count += len(arcs)
