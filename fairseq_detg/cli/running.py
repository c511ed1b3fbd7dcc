"""The commands that train whole systems."""

import tempfile
from argparse import Namespace
from itertools import takewhile
from pathlib import Path

from fairseq_detg.cli.output import write
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.experiments.comparison import run_experiment, table_rows
from fairseq_detg.pipeline.demo import run_demo
from fairseq_detg.pipeline.launching import launch
from fairseq_detg.pipeline.settings.composition import Composition, searching
from fairseq_detg.text.lines import read_lines


def run(args: Namespace) -> None:
    overrides, file = _settings(args)
    composition = Composition(overrides, file, args.multirun)
    if args.cfg or args.info:
        _show(composition, args)
    else:
        launch(composition)


def experiment(args: Namespace) -> None:
    if len(dict(args.row + args.add)) < len(args.row + args.add):
        raise DetgError("two rows have the same name")
    rows, name = table_rows(args.table, dict(args.row)), args.name or args.table
    overrides, file = _settings(args)
    if args.cfg or args.info:
        for row in rows:
            print(f"--- # {row.name}")
            _show(Composition([*overrides, *row.overrides, f"system.name={row.name}"], file), args)
        return
    folder = run_experiment(name, rows, dict(args.add), args.seeds, overrides, file)
    write(
        None,
        takewhile(lambda line: not line.startswith("Scores"), read_lines(folder / "report.md")),
    )
    print(f"The report is in {folder}")


def demo(args: Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="detg-demo-") as scratch:
        write(None, run_demo(args.work_dir or Path(scratch)))


def _settings(args: Namespace) -> tuple[list[str], Path | None]:
    """The overrides and the file of settings that the arguments stand for."""
    if (args.resolve or args.package) and not args.cfg:
        raise DetgError("--resolve and --package need --cfg, as in --cfg job")
    folder, file = args.config_dir, args.config
    if folder and not folder.is_dir():
        raise FileError(folder, None, "there is no such folder")
    if args.config_name not in (None, "run", "run.yaml"):
        if not folder:
            raise DetgError("--config-name needs --config-dir, the folder that holds that config")
        file = folder / f"{args.config_name.removesuffix('.yaml')}.yaml"
    return [*([searching(folder)] if folder else []), *args.overrides], file


def _show(composition: Composition, args: Namespace) -> None:
    if args.cfg:
        composition.show_config(args.cfg, args.package, args.resolve)
    else:
        composition.show_info(args.info)
