"""Ties most weights together while a system with a second pass is tuned.

That pass's lists are short, and differ mostly in their last words. They show too little of word
order, links and rules to weigh those, and weights that are free to move there run wild.
"""

from collections.abc import Collection, Mapping

import numpy as np

from fairseq_detg.decoder.scorers import Scorer
from fairseq_detg.training.metrics.base import Floats

_WORD_COUNT, _LANGUAGE_MODEL = "target_words", "language_model"
# A new scorer charges each word about this much, which would make the first lists too short.
_WORD_COST = 0.075


def tie_weights(
    initial: Mapping[str, float], tuned: Collection[str], scorer: Scorer
) -> tuple[Floats, list[float]]:
    """A matrix with a column for each free weight, and those weights' first values.

    The length, the language model and the scorer's `untied` values are free. Its other values move
    as one, and so do all the rest. `tuned` names the weights that have been tuned before.
    """
    weights, names = np.array(list(initial.values())), np.array(list(initial))
    own = [name for part in scorer.core_features() for name, _ in part.initial_weights()]
    if not set(own) <= set(tuned):
        weights[names == _WORD_COUNT] += _WORD_COST
    is_own = np.isin(names, own)
    is_free = np.isin(names, [*scorer.untied, _WORD_COUNT, _LANGUAGE_MODEL])
    groups = [weights * (side & ~is_free) for side in (is_own, ~is_own)]
    sizes = [float(np.abs(group).max()) for group in groups]
    tied = [(group / size, size) for group, size in zip(groups, sizes, strict=True) if size]
    columns = [*np.eye(len(names))[is_free], *(column for column, _ in tied)]
    return np.transpose(columns), [*weights[is_free].tolist(), *(size for _, size in tied)]
