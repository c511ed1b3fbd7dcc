"""Reads the curves of training and tuning from system folders, and draws them."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fairseq_detg.decoder.system import System
from fairseq_detg.text.lines import read_lines
from fairseq_detg.training.tuning.history import History

Curve = list[tuple[float, float]]

_VALIDATION = re.compile(r"\[valid\].*? \| loss ([0-9.]+) .*num_updates ([0-9]+)")


@dataclass(frozen=True)
class Curves:
    training: dict[str, Curve] = field(default_factory=dict)  # held-out loss by update and scorer
    tuning: list[Curve] = field(default_factory=list)  # the dev score by round, for each seed
    tuning_metric: str = "BLEU"  # the label of the metric that gave those scores


def read_curves(systems: Sequence[Path]) -> Curves:
    """The folders hold one system, tuned with different seeds."""
    training = {}
    for name in System.load(systems[0]).scorers:
        matches = filter(None, map(_VALIDATION.search, read_lines(systems[0] / f"{name}.log")))
        # A resumed training repeats some updates.
        training[name] = sorted({float(match[2]): float(match[1]) for match in matches}.items())
    histories = [History.load(system) for system in systems]
    tuning: list[Curve] = [list(enumerate(history.dev_scores)) for history in histories]
    return Curves(training, tuning, histories[0].label)


def plot(groups: Mapping[str, Sequence[Curve]], x_label: str, y_label: str) -> bytes:
    """Returns an SVG picture. The curves of a group share a colour."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context({"svg.hashsalt": "detg", "text.parse_math": False}):
        figure = Figure(figsize=(8, 3.6), layout="constrained")
        axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
        axes.locator_params(axis="x", integer=True)
        for number, (name, curves) in enumerate(groups.items()):
            for index, curve in enumerate(filter(None, curves)):
                label = None if index else name
                axes.plot(*zip(*curve, strict=True), ".-", color=f"C{number}", label=label)
        figure.legend(loc="outside right upper", frameon=False)
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()
