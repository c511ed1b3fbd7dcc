"""The commands that set a system against references."""

import sys
from argparse import Namespace
from collections import Counter
from dataclasses import asdict, replace

from fairseq_detg.analysis import Analysis
from fairseq_detg.commands.output import as_json, write
from fairseq_detg.corpus.folder import SetFiles
from fairseq_detg.corpus.sets import HeldOutSet
from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.errors import DetgError
from fairseq_detg.experiment.system_tuning import tune_system
from fairseq_detg.tuning.rounds import TuningConfig


def tune(args: Namespace) -> None:
    dev, earlier = _held_out(args), System.load(args.system)
    system = earlier
    if args.scorers is not None:
        try:
            system = replace(earlier, scorers=args.scorers, weights={})
        except ValueError as error:
            raise DetgError(str(error)) from error
    # The span grammar has too many features for MERT.
    method = args.method or ("expected_bleu" if system.grammar == "spans" else "mert")
    tune_system(
        args.system, system, dev, TuningConfig(method, args.seed), args.threads, earlier.weights
    )


def oracle(args: Namespace) -> None:
    write(None, Analysis(TreeDecoder(args.system), _held_out(args), args.threads).oracles())


def force(args: Namespace) -> None:
    found = list(Analysis(TreeDecoder(args.system), _held_out(args), args.threads).force())
    write(args.output, (as_json({"verdict": each.verdict, **asdict(each)}) for each in found))
    counts = Counter(each.verdict for each in found).most_common()
    print(", ".join(f"{verdict}: {count}" for verdict, count in counts), file=sys.stderr)


def _held_out(args: Namespace) -> HeldOutSet:
    files = SetFiles("dev", args.trees, args.references)
    return HeldOutSet.read_for_tuning(files, System.load(args.system).target_lang)
