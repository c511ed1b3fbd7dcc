"""Writes a report as JSON, as Markdown, and as one self-contained HTML page."""

import base64
import json
import re
from dataclasses import asdict
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairseq_detg.experiments.report.curves import Curve, plot
from fairseq_detg.experiments.report.report import Report, RowReport
from fairseq_detg.text.lines import write_lines
from fairseq_detg.text.scripts import clean

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def write_report(report: Report, folder: Path) -> None:
    write_lines(folder / "report.json", [json.dumps(asdict(report), indent=2, ensure_ascii=False)])
    pictures = _pictures(report)
    for name, picture in pictures.items():
        write_lines(folder / f"{name}.svg", [picture.decode()], end="")
    values = {
        "report": report,
        "table": _table(report),
        "pictures": {name: base64.b64encode(each).decode() for name, each in pictures.items()},
    }
    for name, escaping in (
        ("report.html", {"autoescape": True}),
        ("report.md", {"finalize": _as_markdown_text}),
    ):
        environment = Environment(
            loader=PackageLoader("fairseq_detg.experiments", "report"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            **escaping,
        )
        write_lines(folder / name, [environment.get_template(name).render(values)])


def _as_markdown_text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", clean(str(value)))


def _table(report: Report) -> list[list[str]]:
    """The first row is the header."""
    sets = list(report.segments) if len(report.segments) > 1 else []
    header = ["system", "BLEU", *sets, "chrF", "length ratio", "against", "gain", "published"]
    header += ["p, all seeds", "p, bootstrap", "wins : losses", "p, sign test"]
    rows = (_cells(row, sets) for row in report.rows)
    return [header, *(cells + [""] * (len(header) - len(cells)) for cells in rows)]


def _cells(row: RowReport, sets: list[str]) -> list[str]:
    scores, other = row.scores, row.comparison
    spread = "" if scores.spread is None else f" ± {scores.spread:.2f}"
    cells = [row.name, f"{scores.bleu:.2f}{spread}", *(f"{row.bleu_by_set[s]:.2f}" for s in sets)]
    cells += [f"{scores.chrf:.2f}", f"{scores.length_ratio:.3f}"]
    if other:
        cells += [other.baseline, f"{other.gain:+.2f}", other.published]
        cells += [f"{other.all_seeds_p:.3f}", f"{other.bootstrap_p:.3f}"]
        cells += [f"{other.wins} : {other.losses}", f"{other.sign_test_p:.2g}"]
    return cells


def _pictures(report: Report) -> dict[str, bytes]:
    training: dict[str, list[Curve]] = {}
    for row in report.rows:
        for scorer, curve in row.curves.training.items():
            if [curve] not in training.values():  # rows share scorers
                training[f"{scorer} of {row.name}" if scorer in training else scorer] = [curve]
    plots = {"training": (training, "updates", "held-out loss"), "tuning": _tuning_plot(report)}
    return {name: plot(*parts) for name, parts in plots.items() if parts[0]}


def _tuning_plot(report: Report) -> tuple[dict[str, list[Curve]], str, str]:
    """If the rows were tuned on different metrics, the legend names each row's."""
    rows = {row.name: row.curves for row in report.rows if row.curves.tuning}
    metrics = dict.fromkeys(curves.tuning_metric for curves in rows.values())
    groups = {
        f"{name} ({curves.tuning_metric})" if len(metrics) > 1 else name: curves.tuning
        for name, curves in rows.items()
    }
    return groups, "round", f"dev {' or '.join(metrics)}"
