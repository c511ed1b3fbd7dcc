"""Turns sentence pairs into the prefix scorer's inputs, for training and for decoding."""

from typing import NamedTuple

import numpy as np

from fairseq_detg.decoder.scorers.lexicon import MARKER
from fairseq_detg.storage import Array, Arrays

PADDING = -1
MASKED = -1e4  # added to the logit of padding
SIDES = ("source", "target")
TREE_COLUMNS = ("tags", "relations", "heads")  # each numbered from 1, with 0 for none


class Pairs(NamedTuple):
    """A batch with a row for each pair, padded at the end. Words are numbered as in a `Lexicon`.

    The network reads `inputs`, which start with MARKER, and predicts `outputs`, which end in it.
    """

    inputs: Array
    outputs: Array
    links: Array  # for each output word, a flag for each input word

    @classmethod
    def of(cls, sources: Array, targets: Array, links: Array) -> "Pairs":
        """From words without markers. `links` has a flag for each target and source word."""
        rows, lengths = np.arange(len(targets)), (targets != PADDING).sum(1)
        inputs = np.column_stack([np.full(len(rows), MARKER), sources])
        outputs = np.column_stack([targets, np.full(len(rows), PADDING)])
        outputs[rows, lengths] = MARKER
        given, links = links, np.zeros((*outputs.shape, inputs.shape[1]), bool)
        links[:, :-1, 1:] = given
        links[..., 0] = ~links.any(2) & (outputs != PADDING)
        return cls(inputs, outputs, links)

    def history(self) -> Arrays:
        """What is known before each output word. `advance` gives the same, word by word."""
        previous = np.zeros_like(self.links)
        previous[:, 0, 0], previous[:, 1:] = True, self.links[:, :-1]
        firsts = previous.argmax(2)
        latest = np.maximum.accumulate((firsts > 0) * np.arange(firsts.shape[1]), 1)
        return {
            "previous_links": shares(previous),
            "covered": np.logical_or.accumulate(previous, 1),
            "last": np.take_along_axis(firsts, latest, 1),
        }

    def previous_words(self) -> Array:
        return np.column_stack([np.full(len(self.outputs), MARKER), self.outputs[:, :-1]])


def advance(history: Arrays, parents: Array, links: Array) -> Arrays:
    """The history after one more word. Each row extends one of the rows before, its parent."""
    firsts = links.argmax(2)
    return {
        "previous_links": shares(links),
        "covered": history["covered"][parents] | links,
        "last": np.where(firsts > 0, firsts, history["last"][parents]),
    }


def shares(links: Array) -> Array:
    """Divides each word evenly among its links."""
    divided: Array = links / np.maximum(links.sum(-1, np.float32, keepdims=True), 1)
    return divided
