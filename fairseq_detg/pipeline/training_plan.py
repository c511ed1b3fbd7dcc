"""Chooses the prefix scorer's size, dropout and schedule from the corpus and the hardware.

A plan counts work and not time, so that a seed gives the same system on a busy machine.
"""

import copy
import math
from typing import Any

_CPU_BUDGET = 2.4e14  # operations: about 80 minutes of one core
_CORE_SPEED = 5e10  # operations a second; it only turns `minutes` into a budget
_GPU_SPEED = 100  # times a core's
# Training on one word takes _OPERATIONS * (size ** 2 + _OVERHEAD).
_OPERATIONS, _OVERHEAD = 215, 23_000
# A network is undertrained unless it sees this many words, times its size squared.
_WORDS_TO_LEARN = 400
_FEW_EPOCHS = 4  # with more, a network learns a small corpus by heart, despite any dropout
_MIN_UPDATES = 50  # in an epoch; with fewer, decay grows no further
_MIN_SIZE, _MAX_SIZE, _SIZE_STEP = 32, 512, 32

# The settings that may be null, each with a value that serves until the corpus is known.
_STAND_INS: dict[tuple[str, str], Any] = {
    ("model", "size"): _MIN_SIZE,
    ("model", "dropout"): 0,
    ("dataset", "max_tokens"): 1,
    ("optimization", "update_freq"): [1],
    ("optimization", "max_epoch"): 1,
    ("optimization", "max_update"): 1,
    ("optimizer", "weight_decay"): 0,
    ("optimizer", "embedding_decay"): 0,
    ("lr_scheduler", "total_num_update"): 1,
}


def needs_plan(config: dict[str, Any]) -> bool:
    return bool(config.get("task", {}).get("_name") == "prefix_lm")


def with_stand_ins(config: dict[str, Any]) -> dict[str, Any]:
    """A config in which the user's own settings can be checked."""
    filled = copy.deepcopy(config)
    for (section, name), value in _STAND_INS.items():
        if isinstance(filled.get(section), dict):
            _fill(filled[section], name, value)
    return filled


def plan_training(
    config: dict[str, Any], words: int, has_gpu: bool, minutes: float
) -> dict[str, Any]:
    """Fills in the settings that are null. `words` is the size of the target text."""
    planned = copy.deepcopy(config)
    model, dataset, optimization = (planned[n] for n in ("model", "dataset", "optimization"))
    budget = (minutes * 60 * _CORE_SPEED or _CPU_BUDGET) * (_GPU_SPEED if has_gpu else 1)

    # The first is what the corpus can teach, and the second what there is time for.
    size = min(2.1 * words ** (1 / 3), (budget / (_OPERATIONS * _WORDS_TO_LEARN)) ** (1 / 4))
    size = _fill(model, "size", _clip(round(size / _SIZE_STEP) * _SIZE_STEP, _MIN_SIZE, _MAX_SIZE))
    epochs = budget / (_OPERATIONS * (size**2 + _OVERHEAD) * words)
    if not minutes:
        useful = max(_FEW_EPOCHS, words**0.2 / 3)
        epochs = optimization.get("max_epoch") or min(epochs, useful)
    _fill(optimization, "max_epoch", math.ceil(epochs))

    # Only a network that sees its examples many times can learn them by heart.
    _fill(model, "dropout", 0.1 if epochs >= _FEW_EPOCHS else 0)

    # A batch has sentences of one length. Several make up an update, so that it is a fair sample.
    per_update = _clip(round(3 * math.sqrt(words)), 256, 8192 if has_gpu else 3072)
    batches = _fill(optimization, "update_freq", [1 + per_update // (3200 if has_gpu else 1200)])[0]
    per_update = batches * _fill(dataset, "max_tokens", per_update // batches)
    _fill(optimization, "max_update", math.ceil(epochs * words / per_update))

    # Decay keeps rare words from being learnt by heart. It acts at each update, so a corpus with
    # more updates in an epoch needs less.
    updates = max(words / per_update, _MIN_UPDATES)
    _fill(planned["optimizer"], "weight_decay", round(3.5 / updates**0.5, 3))
    _fill(planned["optimizer"], "embedding_decay", round(40 / updates**0.75, 3))
    return planned


def _fill(section: dict[str, Any], name: str, value: Any) -> Any:
    """Sets a setting that is null. Returns what it is now, or `value` if it is missing."""
    if section.get(name, value) is None:
        section[name] = value
    return section.get(name, value)


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
