"""One function for each sub-command. Each imports what it needs, to keep start-up short."""

import json
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import chain, islice, starmap, takewhile
from pathlib import Path

from fairseq_detg.analysis import Analysis
from fairseq_detg.corpus.building import Selection, build_corpus, describe_pairs
from fairseq_detg.corpus.folder import SetFiles
from fairseq_detg.corpus.links import format_links
from fairseq_detg.corpus.sets import HeldOutSet
from fairseq_detg.corpus.text import STANDARD_INPUT, read_input, read_lines, write_lines
from fairseq_detg.corpus.tokenizer import Tokenizer
from fairseq_detg.corpus.tree import Tree
from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.decoder.tree_decoder import TreeDecoder
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.grammar.tables import GrammarConfig, build_grammar, describe_coverage
from fairseq_detg.limits import MAX_SEGMENT_WORDS
from fairseq_detg.lm.model import LanguageModel
from fairseq_detg.lm.ngrams import estimate, write_arpa
from fairseq_detg.parallel import bursts
from fairseq_detg.parsing.segments import read_segments
from fairseq_detg.progress import tracked
from fairseq_detg.translator import Translator


def _load(args: Namespace) -> Translator:
    options = {"parser": args.parser, "glossary": args.glossary, "check_tags": not args.any_tags}
    return Translator.load(args.system, **options)


def _segments(args: Namespace) -> Iterator[str | Tree]:
    return read_segments(read_input(args.input), args.input or STANDARD_INPUT, args.format)


def _trees(
    args: Namespace, translator: Translator, first: int = 0, end: int | None = None
) -> Iterator[Iterator[Tree]]:
    """In runs, each of which ends where a pipe has nothing more to give for now."""
    segments = islice(_segments(args), first, end)
    reader = translator.reader(args.input or STANDARD_INPUT, first)
    is_file = Path(args.input or "/dev/stdin").is_file()
    return map(reader.trees, [segments] if is_file else bursts(segments))


def _shard(args: Namespace) -> tuple[int, int | None]:
    """Consecutive segments, so that the shards' outputs only need joining."""
    if args.shard_id >= args.num_shards:
        raise DetgError("--shard-id must be below --num-shards")
    if args.num_shards == 1:
        return 0, None
    if not args.input or args.input.is_fifo():
        raise DetgError("shards need --input with a file, which is read twice")
    count = sum(1 for _ in _segments(args))
    return count * args.shard_id // args.num_shards, count * (args.shard_id + 1) // args.num_shards


def _json(item: object) -> str:
    return json.dumps(item, ensure_ascii=False)


def _write(path: Path | None, lines: Iterable[str], end: str = "\n") -> None:
    if path:
        write_lines(path, lines, end)
        return
    for line in lines:
        sys.stdout.buffer.write(f"{line}{end}".encode())
        sys.stdout.buffer.flush()


def run(args: Namespace) -> None:
    from fairseq_detg.experiment.config import load_config
    from fairseq_detg.experiment.run import Run
    from fairseq_detg.experiment.sweep import sweep

    if args.multirun:
        sweep(args.overrides, args.config)
    else:
        Run(load_config(args.overrides, args.config)).execute()


def experiment(args: Namespace) -> None:
    from fairseq_detg.experiment.comparison import run_experiment, table_rows

    if len(dict(args.row + args.add)) < len(args.row + args.add):
        raise DetgError("two rows have the same name")
    rows, name = table_rows(args.table, dict(args.row)), args.name or args.table
    folder = run_experiment(name, rows, dict(args.add), args.seeds, args.overrides, args.config)
    _write(
        None,
        takewhile(lambda line: not line.startswith("Scores"), read_lines(folder / "report.md")),
    )
    print(f"The report is in {folder}")


def demo(args: Namespace) -> None:
    from fairseq_detg.experiment.demo import run_demo

    with tempfile.TemporaryDirectory(prefix="detg-demo-") as scratch:
        _write(None, run_demo(args.work_dir or Path(scratch)))


def translate(args: Namespace) -> None:
    (first, end), translator = _shard(args), _load(args)
    options = args.nbest or 1, args.threads, args.batch_size, args.trace
    lists = chain.from_iterable(
        translator.decoder.translate(trees, *options)
        for trees in _trees(args, translator, first, end)
    )

    def lines(segment: int, found: list[Translation]) -> list[str]:
        if args.nbest:
            return [translation.nbest_line(segment) for translation in found]
        text = translator.finish(found[0])
        return [_json({"text": text, **asdict(found[0])}) if args.trace else text]

    numbered = enumerate(tracked(lists, "translating") if args.output else lists, first)
    _write(args.output, chain.from_iterable(starmap(lines, numbered)))


def explain(args: Namespace) -> None:
    from fairseq_detg.explain import explanation, page, terminal

    if args.text and args.input:
        raise DetgError("give text or --input, not both")
    translator = _load(args)
    runs = [translator.reader().trees(args.text)] if args.text else _trees(args, translator)
    found = explanation.explain(translator, chain.from_iterable(runs), args.runners_up)
    suffix = args.output.suffix.lower() if args.output and not args.json else ""
    if args.html or suffix in (".html", ".htm"):
        _write(args.output, page.as_page(found, translator.decoder.system), end="")
    elif args.json or suffix in (".json", ".jsonl"):
        _write(args.output, (_json(asdict(each)) for each in found))
    else:
        _write(args.output, (line for e in found for line in terminal.as_text(e, args.examples)))


def tokenize(args: Namespace) -> None:
    tokenizer = Tokenizer(args.lang)
    _write(args.output, (" ".join(tokenizer(line)) for line in read_input(args.input)))


def align(args: Namespace) -> None:
    files = SetFiles("train", args.trees, [], args.target, None)
    built = build_corpus(files, "", args.seed, args.threads, Selection(MAX_SEGMENT_WORDS))
    _write(args.output, map(format_links, built.links_by_line()))


def extract(args: Namespace) -> None:
    if args.folder.exists() and any(args.folder.iterdir()):
        raise FileError(args.folder, None, "the folder is not empty")
    built = build_corpus(SetFiles("train", args.trees, [], args.target, args.links), "", 0, 1)
    corpus = built.corpus
    args.folder.mkdir(parents=True, exist_ok=True)
    corpus.vocabularies.save(args.folder)
    build_grammar(args.grammar, corpus, GrammarConfig(), args.folder)
    print(describe_pairs(built))
    print(describe_coverage(args.grammar, corpus))


def lm(args: Namespace) -> None:
    if not args.arpa and not args.evaluate:
        raise DetgError("give --arpa, --evaluate or both")
    try:
        ngrams = estimate(map(str.split, read_input(args.input)), args.order)
    except ValueError as error:
        raise FileError(args.input or STANDARD_INPUT, None, str(error)) from error
    if args.arpa:
        write_arpa(ngrams, args.arpa)
    if args.evaluate:
        sentences = [words for words in map(str.split, read_lines(args.evaluate)) if words]
        if not sentences:
            raise FileError(args.evaluate, None, "there is no text to evaluate")
        figures = LanguageModel.compile(ngrams).perplexity(sentences)
        print("perplexity {:.2f} with unknown words, {:.2f} without".format(*figures))


def _held_out(args: Namespace) -> HeldOutSet:
    files = SetFiles("dev", args.trees, args.references)
    return HeldOutSet.read_for_tuning(files, System.load(args.system).target_lang)


def tune(args: Namespace) -> None:
    from fairseq_detg.experiment.system_tuning import tune_system
    from fairseq_detg.tuning.rounds import TuningConfig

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
    _write(None, Analysis(TreeDecoder(args.system), _held_out(args), args.threads).oracles())


def force(args: Namespace) -> None:
    found = list(Analysis(TreeDecoder(args.system), _held_out(args), args.threads).force())
    _write(args.output, (_json({"verdict": each.verdict, **asdict(each)}) for each in found))
    counts = Counter(each.verdict for each in found).most_common()
    print(", ".join(f"{verdict}: {count}" for verdict, count in counts), file=sys.stderr)
