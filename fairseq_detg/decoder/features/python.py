"""The base classes of features that are written in Python.

One instance serves all threads, so a feature keeps what belongs to a sentence in
`Prepared.annotations`, and what belongs to a hypothesis in its state. Output is independent of
batch size and threads as long as no value depends on what else is in its batch.
"""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairseq_detg import _core
from fairseq_detg.decoder.features.base import Feature
from fairseq_detg.decoder.features.batches import HypothesisBatch, RuleBatch
from fairseq_detg.errors import DetgError

_VALUE_NAME = re.compile(r"[\w.-]+")  # anything else would break the lines of an n-best list
_MAX_VALUE = 1e30  # the core stores values and their differences as 32-bit floats


class PythonFeature(Feature):
    """Derive from `RuleFeature` or `HypothesisFeature`, and also from `Scorer` for a network."""

    # The names of its values, each with the weight that tuning starts from.
    initial_weights: Mapping[str, float]

    def _checked_weights(self) -> list[tuple[str, float]]:
        weights = getattr(self, "initial_weights", None)
        if not isinstance(weights, Mapping) or not weights:
            raise self._error("must set initial_weights to a dict from value names to weights")
        for name, weight in weights.items():
            if not (isinstance(name, str) and _VALUE_NAME.fullmatch(name)):
                raise self._error(f"names a value {name!r}; use letters, digits, '_', '.' and '-'")
            if not (isinstance(weight, Real) and math.isfinite(weight)):
                raise self._error(f"gives {name} the initial weight {weight!r}; use a number")
        return [*weights.items()]

    def _checked_values(self, returned: ArrayLike, rows: int, method: str) -> NDArray[np.float64]:
        columns = len(self.initial_weights)
        if returned is None:
            raise self._error(f"returned nothing from {method}")
        try:
            values = np.array(returned, np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise self._error(f"returned no array of numbers from {method}: {error}") from error
        expected = (rows,) if columns == 1 else (rows, columns)
        if values.shape not in (expected, (rows, columns)):
            raise self._error(f"returned the shape {values.shape} from {method}, not {expected}")
        if not (usable := np.abs(values) <= _MAX_VALUE).all():
            limit = f"values must be numbers between -{_MAX_VALUE} and {_MAX_VALUE}"
            raise self._error(f"returned {values[~usable][0]} from {method}; {limit}")
        return values.reshape(rows, columns)

    def _error(self, cause: str) -> DetgError:
        name = getattr(self, "name", type(self).__name__)
        return DetgError(f"the feature {name!r} {cause}")


class RuleFeature(PythonFeature):
    """Gives values to rules. A translation gets the sum over its rules."""

    def score(self, rules: RuleBatch) -> ArrayLike:
        """A number for each rule or, if there are several `initial_weights`, a row for each."""
        raise self._error("must define score")

    def core_features(self) -> list[_core.Feature]:
        return [_core.PythonRuleFeature(self._checked_weights(), self._score_view)]

    def _score_view(self, view: _core.RuleView) -> NDArray[np.float64]:
        return self._checked_values(self.score(RuleBatch(view)), len(view), "score")


class HypothesisFeature(PythonFeature):
    """Gives values to partial translations, and sees all of their words.

    It is called once at each step of search, for all the sentences of a batch. It gives totals, not
    increments: a hypothesis's values replace those of the tails that it is built from.
    """

    # A costly feature scores only what the other features leave: at most twice `search.beam`
    # hypotheses for each sentence and step. Otherwise it scores all, before any is pruned.
    costly = True

    def score(self, hypotheses: HypothesisBatch) -> ArrayLike:
        """A number for each hypothesis or, if there are several `initial_weights`, a row for each.

        It may also fill in `hypotheses.states`.
        """
        raise self._error("must define score")

    def finish(self, translations: HypothesisBatch) -> ArrayLike:
        """The final values of whole translations. Their `states` and `totals` are from `score`."""
        return translations.totals

    def recombination_keys(self, hypotheses: HypothesisBatch) -> Sequence[Hashable] | None:
        """Called after `score`. Of hypotheses with equal keys, search may extend only the best.

        So they must gain the same from whatever is added. By default, the key is the words with
        their links.
        """
        return None

    def core_features(self) -> list[_core.Feature]:
        weights = self._checked_weights()
        return [
            _core.PythonHypothesisFeature(weights, self.costly, self._score_view, self._finish_view)
        ]

    def _score_view(
        self, view: _core.HypothesisView
    ) -> tuple[NDArray[np.float64], list[Any], list[int] | None]:
        batch = HypothesisBatch(view)
        totals = self._checked_values(self.score(batch), len(batch), "score")
        keys = self.recombination_keys(batch)
        for title, column in (("states", batch.states), ("recombination keys", keys)):
            if column is not None and len(column) != len(batch):
                raise self._error(f"gave {len(column)} {title} for {len(batch)} hypotheses")
        if keys is None:
            return totals, [*batch.states], None
        # Keys are compared only within one call, so numbering them is exact where hashing is not.
        numbers: dict[Hashable, int] = {}
        return totals, [*batch.states], [numbers.setdefault(key, len(numbers)) for key in keys]

    def _finish_view(self, view: _core.HypothesisView) -> NDArray[np.float64]:
        batch = HypothesisBatch(view)
        batch.states = [whole.state for (whole,) in batch.tails]
        return self._checked_values(self.finish(batch), len(batch), "finish")
