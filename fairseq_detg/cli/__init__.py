"""The `detg` command: runs a sub-command, and reports a failure without a traceback."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from fairseq_detg.cli.arguments import make_parser
from fairseq_detg.cli.overwriting import refuse_overwriting_inputs
from fairseq_detg.errors import DetgError
from fairseq_detg.logs import start_logging
from fairseq_detg.registry import use_user_dir

_MODULES = {
    "running": ("run", "experiment", "demo"),
    "translating": ("translate", "explain"),
    "correcting": ("learn", "ban", "corrections"),
    "serving": ("serve",),
    "stages": ("tokenize", "align", "extract", "lm"),
    "references": ("tune", "oracle", "force"),
}
# Python's 700 has imports and vocabularies searched for cycles over and over.
_ALLOCATIONS_PER_COLLECTION = 50_000


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser()
    args, rest = parser.parse_known_args(argv)
    # argparse takes a list of positional arguments only where no option stands before it.
    listed = {
        "run": "overrides",
        "experiment": "overrides",
        "explain": "text",
        "learn": "pair",
    }.get(args.command)
    if rest and (not listed or any(argument.startswith("--") for argument in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if listed:
        getattr(args, listed).extend(rest)
    start_logging()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)

    (module,) = (module for module, names in _MODULES.items() if args.command in names)
    try:
        if args.user_dir:
            use_user_dir(args.user_dir)
        refuse_overwriting_inputs(args)
        getattr(import_module(f"fairseq_detg.cli.{module}"), args.command)(args)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would try to flush once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except DetgError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return 0


def _fail(cause: str) -> int:
    print(f"detg: {cause}", file=sys.stderr)
    return 1
