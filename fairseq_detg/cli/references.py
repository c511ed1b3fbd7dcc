"""The commands that set a system against references."""

import logging
import sys
from argparse import Namespace
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

from fairseq_detg.cli.output import as_json, write
from fairseq_detg.decoder.scorers import SCORERS
from fairseq_detg.decoder.system import SYSTEM_FILE, TUNING_FILE
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.system_parser import as_own_trees
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.experiments.analysis import Analysis
from fairseq_detg.pipeline.publishing import changing, keep_copy
from fairseq_detg.training.calibration import calibrated
from fairseq_detg.training.corpus.folder import SetFiles
from fairseq_detg.training.corpus.sets import HeldOutSet
from fairseq_detg.training.metrics import METRICS
from fairseq_detg.training.tuning.history import History
from fairseq_detg.training.tuning.rounds import TuningConfig
from fairseq_detg.training.tuning.system import tune_system

logger = logging.getLogger(__name__)

_MIN_TUNING_SEGMENTS = 50  # a system has up to 30 weights, which would overfit fewer


def tune(args: Namespace) -> None:
    dev = _held_out(args)
    _check_size(dev, args.references[0])
    with changing(args.system):
        folder = SystemFolder.open(args.system)
        start = folder.system.weights
        if args.scorers is not None:
            folder = _with_scorers(folder, args.scorers)
        folder = folder.with_exports(again=args.scorers is not None)
        # The span grammar has too many features for MERT.
        method = args.method or ("expected_bleu" if folder.system.grammar == "spans" else "mert")
        config = TuningConfig(method, args.seed, metric=args.metric or _last_metric(args.system))
        system, history = tune_system(folder, dev, args.references[0], config, args.threads, start)
        system = calibrated(folder.having(system), dev, args.threads)
        kept = keep_copy(args.system / SYSTEM_FILE)
        folder.having(system).save()
        history.save(args.system)
    logger.info("the previous weights are kept; to go back, rename %s to %s", kept, SYSTEM_FILE)


def oracle(args: Namespace) -> None:
    write(None, Analysis(TreeDecoder(args.system), _held_out(args), args.threads).oracles())


def force(args: Namespace) -> None:
    found = list(Analysis(TreeDecoder(args.system), _held_out(args), args.threads).force())
    write(args.output, (as_json({"verdict": each.verdict, **asdict(each)}) for each in found))
    counts = Counter(each.verdict for each in found).most_common()
    print(", ".join(f"{verdict}: {count}" for verdict, count in counts), file=sys.stderr)


def _check_size(dev: HeldOutSet, name: Path) -> None:
    rows = zip(dev.trees, *dev.reference_words, strict=True)
    size = len({tuple(tree.words) for tree, *references in rows if tree and any(references)})
    if size < _MIN_TUNING_SEGMENTS:
        cause = (
            f"tuning needs at least {_MIN_TUNING_SEGMENTS} different segments with references, "
            f"and this set has {size}; weights that fit so few would spoil other translations"
        )
        raise FileError(name, None, cause)


def _last_metric(folder: Path) -> str:
    if not (folder / TUNING_FILE).exists():
        return TuningConfig.metric
    metric = History.load(folder).metric
    if metric not in METRICS.names():
        cause = (
            f"the system was tuned on the metric {metric!r}, which is not installed; "
            "install its package, give --user-dir, or choose another with --metric"
        )
        raise FileError(folder / TUNING_FILE, None, cause)
    return metric


def _with_scorers(folder: SystemFolder, scorers: list[str]) -> SystemFolder:
    """Their checkpoints may be new, or may have replaced the system's own."""
    try:
        system = replace(folder.system, scorers=scorers, weights={})
    except ValueError as error:
        raise DetgError(str(error)) from error
    return folder.having(system).adopting(
        file for name in scorers for file in SCORERS[name].files()
    )


def _held_out(args: Namespace) -> HeldOutSet:
    files = SetFiles("dev", args.trees, args.references)
    folder = SystemFolder.open(args.system)
    found = HeldOutSet.read_for_tuning(files).tokenized(folder.target_text().tokenizer)
    return replace(found, trees=as_own_trees(folder, found.trees))
