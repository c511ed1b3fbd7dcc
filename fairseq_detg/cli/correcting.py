"""`detg learn`, `detg ban` and `detg corrections`."""

import logging
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from fairseq_detg.cli.output import write
from fairseq_detg.decoder.corrections.store import Store
from fairseq_detg.decoder.system import System
from fairseq_detg.errors import DetgError
from fairseq_detg.parsing.line_parser import is_too_long
from fairseq_detg.text.lines import STANDARD_INPUT
from fairseq_detg.text.markup_removal import take_apart
from fairseq_detg.translator import Translator

logger = logging.getLogger(__name__)


def learn(args: Namespace) -> None:
    if len(args.pair) not in (0, 2) or (args.pair and args.input):
        raise DetgError("give either a source and its translation, or --input")
    translator = Translator.load(args.system, parser=args.parser)
    system = translator.decoder.system
    pairs = (
        [tuple(args.pair)] if args.pair else _read(args, (system.source_lang, system.target_lang))
    )
    _report(translator.learn(pairs))


def _read(args: Namespace, codes: tuple[str, str]) -> list[tuple[str, str]]:
    from fairseq_detg.text.bitext.reading import read_bitext  # slow to import

    if args.input:
        rows = read_bitext(args.input, codes, args.columns).rows
    else:
        with tempfile.NamedTemporaryFile(suffix=".tsv") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
            copy.flush()
            try:
                rows = read_bitext(Path(copy.name), codes, args.columns).rows
            except DetgError as error:
                raise DetgError(str(error).replace(copy.name, STANDARD_INPUT)) from error
    usable = []
    for row in rows:
        if is_too_long(row.source) or is_too_long(row.target):
            cause = "it is too long"
        elif not row.target or not take_apart(row.source).text:
            cause = "it has no text on one side"
        else:
            usable.append((row.source, row.target))
            continue
        if row.source or row.target:
            logger.info(
                "%s, line %d is left out, as %s", args.input or STANDARD_INPUT, row.line, cause
            )
    if not usable:
        raise DetgError(f"{args.input or STANDARD_INPUT}: there is no translated pair to learn")
    return usable


def ban(args: Namespace) -> None:
    _report([Translator.load(args.system).ban(args.source, args.target)])


def corrections(args: Namespace) -> None:
    System.load(args.system)  # refuses a folder that is no system
    store = Store(args.system)
    if args.undo:
        logger.info("corrections undone: %d", store.remove(args.undo))
        return
    rows = ([str(cell).replace("\t", " ") for cell in each] for each in store.list())
    write(None, map("\t".join, rows))


def _report(numbers: Sequence[int]) -> None:
    span = f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else f"{numbers[0]}"
    logger.info("stored as %s; `detg corrections SYSTEM --undo %s` takes that back", span, span)
