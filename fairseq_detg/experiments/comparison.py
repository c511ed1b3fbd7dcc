"""`detg experiment`: runs every row of a table with several tuning seeds, and writes the report."""

import json
import logging
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.experiments.report.curves import read_curves
from fairseq_detg.experiments.report.report import Entry, make_report
from fairseq_detg.experiments.report.writers import write_report
from fairseq_detg.experiments.tables import TABLES, Row
from fairseq_detg.pipeline.publishing import check_free, publish
from fairseq_detg.pipeline.record import RECORD_FILE, without_paths
from fairseq_detg.pipeline.run import Run
from fairseq_detg.pipeline.settings.loading import check_name, load_config
from fairseq_detg.pipeline.sources import choose_parser, find_files
from fairseq_detg.text.lines import read_lines, read_parallel_lines
from fairseq_detg.training.corpus.sets import HeldOutSet

logger = logging.getLogger(__name__)


def table_rows(table: str, own: Mapping[str, str]) -> list[Row]:
    """`own` has the overrides of further rows, which are compared with the first."""
    rows = [*TABLES[table]]
    for name, overrides in own.items():
        try:
            rows.append(Row(name, tuple(shlex.split(overrides)), rows[0].name if rows else None))
        except ValueError as error:
            raise DetgError(f"the row {name}: {error}") from error
    if not rows:
        raise DetgError("a custom table needs at least one --row")
    return rows


def run_experiment(
    name: str,
    rows: Sequence[Row],
    outside: Mapping[str, str],
    seeds: int,
    overrides: Sequence[str],
    file: Path | None,
) -> Path:
    """`outside` has the outputs of other programs, by name. Returns the report's folder."""
    check_name(name)
    names = [*(row.name for row in rows), *outside]
    if len(set(names)) < len(names):
        raise DetgError("two rows have the same name")
    configs = [
        load_config([*overrides, *row.overrides, f"system.name={row.name}"], file) for row in rows
    ]
    for config in configs:  # a later row's missing file must not show only after hours
        choose_parser(config, find_files(config))
    first, *rest = runs = [Run(config) for config in configs]
    sets = [held_out for held_out in first.tests if held_out.trees and held_out.references]
    if not sets:
        raise DetgError("a report needs a test set with references")
    for run in rest:
        _check_same_references(run, sets)
    place = first.work.root / "reports" / name
    check_free(place)
    others = [Entry(n, rows[0].name, "", [_outside(path, sets)]) for n, path in outside.items()]
    entries = [_entry(row, run, seeds, sets) for row, run in zip(rows, runs, strict=True)]

    def build(folder: Path) -> None:
        write_report(make_report(name, [*entries, *others], sets, configs[0].target_lang), folder)

    report = first.work.stage("report", [name, entries, others, sets], build)
    return publish(place, [report])


def _check_same_references(run: Run, sets: Sequence[HeldOutSet]) -> None:
    """A row may have other training data or another parser, but not another test."""
    own = {held_out.name: held_out.references for held_out in run.tests}
    for held_out in sets:
        if own.get(held_out.name) != held_out.references:
            raise DetgError(
                f"the row {run.config.system.name} does not have the first row's test set "
                f"{held_out.name}, so their scores could not be compared"
            )


def _entry(row: Row, run: Run, seeds: int, sets: Sequence[HeldOutSet]) -> Entry:
    """Only the first seed's system is published."""
    tuning = run.config.tuning
    if seeds > 1 and not tuning.is_random:
        # A spread of zero would pass for a sign that the score is stable.
        logger.info("%s is tuned once, since %s uses no random numbers", row.name, tuning.method)
        seeds = 1
    logger.info("%s, tuning seed %d", row.name, tuning.seed)
    results = [run.execute()]
    for seed in range(tuning.seed + 1, tuning.seed + seeds):
        logger.info("%s, tuning seed %d", row.name, seed)
        results.append(Run(replace(run.config, tuning=replace(tuning, seed=seed))).build())
    outputs = [
        {each.name: list(read_lines(result.outputs.folder / f"{each.name}.txt")) for each in sets}
        for result in results
    ]
    record = without_paths(json.loads((results[0].record.folder / RECORD_FILE).read_bytes()))
    curves = read_curves([result.system.folder for result in results])
    return Entry(row.name, row.baseline, row.published, outputs, curves, record)


def _outside(place: str, sets: Sequence[HeldOutSet]) -> dict[str, list[str]]:
    """A folder with SET.txt, a path with {set} in it, or the one file for the only set."""
    pattern = f"{place}/{{set}}.txt" if Path(place).is_dir() else place
    if "{set}" not in pattern and len(sets) > 1:
        raise FileError(place, None, "there are several test sets; put {set} where their names go")
    return {
        each.name: read_parallel_lines(
            Path(pattern.replace("{set}", each.name)), len(each.trees), Path(each.name)
        )
        for each in sets
    }
