"""The commands that train whole systems."""

import tempfile
from argparse import Namespace
from itertools import takewhile
from pathlib import Path

from fairseq_detg.commands.output import write
from fairseq_detg.corpus.text import read_lines
from fairseq_detg.errors import DetgError
from fairseq_detg.experiment.comparison import run_experiment, table_rows
from fairseq_detg.experiment.config_loading import load_config
from fairseq_detg.experiment.demo import run_demo
from fairseq_detg.experiment.run import Run
from fairseq_detg.experiment.sweep import sweep


def run(args: Namespace) -> None:
    if args.multirun:
        sweep(args.overrides, args.config)
    else:
        Run(load_config(args.overrides, args.config)).execute()


def experiment(args: Namespace) -> None:
    if len(dict(args.row + args.add)) < len(args.row + args.add):
        raise DetgError("two rows have the same name")
    rows, name = table_rows(args.table, dict(args.row)), args.name or args.table
    folder = run_experiment(name, rows, dict(args.add), args.seeds, args.overrides, args.config)
    write(
        None,
        takewhile(lambda line: not line.startswith("Scores"), read_lines(folder / "report.md")),
    )
    print(f"The report is in {folder}")


def demo(args: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="detg-demo-") as scratch:
        write(None, run_demo(args.work_dir or Path(scratch)))
