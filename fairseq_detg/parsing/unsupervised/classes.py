"""Word classes that stand in for parts of speech: k-means on the words' neighbours."""

import warnings

import numpy as np
from scipy import sparse
from scipy.cluster.vq import kmeans2

from fairseq_detg.storage import Array, Int32Array

_CLASSES = 48
_CONTEXT_WORDS = 300  # the most frequent ones, which tell most about their neighbours' roles
_DIMENSIONS = 40
_CLUSTERED_WORDS = 3000  # rarer words only join the nearest class


def learn_classes(words: Int32Array, offsets: Array) -> Int32Array:
    """The class of each word. Words are numbered by frequency, and `offsets` divide sentences."""
    text = np.insert(words + 1, offsets, 0)  # 0 stands between sentences
    shape = (text.max() + 1,) * 2
    pairs = sparse.coo_matrix((np.ones(len(text) - 1), (text[:-1], text[1:])), shape).tocsr()
    neighbours = [side[1:, :_CONTEXT_WORDS] for side in (pairs, pairs.T)]
    # The roots keep the most frequent words and neighbours from deciding everything.
    contexts = sparse.hstack(neighbours).tocsr().sqrt()
    contexts = contexts @ sparse.diags((1 + np.sqrt(np.ravel(contexts.sum(0)))) ** -0.5)
    _, axes = np.linalg.eigh((contexts.T @ contexts).toarray())
    vectors = _unit(contexts @ axes[:, -_DIMENSIONS:])
    clustered = vectors[:_CLUSTERED_WORDS]
    count = min(_CLASSES, len(np.unique(clustered.round(3), axis=0)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        centres, _ = kmeans2(clustered, count, iter=15, minit="++", seed=1)
    classes: Int32Array = (vectors @ _unit(centres).T).argmax(1).astype(np.int32)
    return classes


def _unit(rows: Array) -> Array:
    scaled: Array = rows / (1e-9 + np.linalg.norm(rows, axis=1, keepdims=True))
    return scaled
