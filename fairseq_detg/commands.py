"""One function for each sub-command. Each imports what it needs, to keep start-up short."""

import json
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from fairseq_detg.corpus.aligned import build_corpus
from fairseq_detg.corpus.conllu import parse_trees
from fairseq_detg.corpus.folder import SetFiles
from fairseq_detg.corpus.links import format_links
from fairseq_detg.corpus.sets import HeldOutSet
from fairseq_detg.corpus.text import decode_lines, read_lines, write_lines
from fairseq_detg.corpus.tokenizer import Detokenizer, Tokenizer
from fairseq_detg.decoder.system import System
from fairseq_detg.decoder.translator import Translator
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.grammar.tables import GrammarConfig, build_grammar, describe_coverage
from fairseq_detg.lm.model import LanguageModel
from fairseq_detg.lm.ngrams import estimate, write_arpa
from fairseq_detg.progress import tracked

_STDIN = "standard input"


def _read(path: Path | None) -> Iterator[str]:
    return read_lines(path) if path else decode_lines(sys.stdin.buffer, _STDIN)


def _write(path: Path | None, lines: Iterable[str]) -> None:
    if path:
        write_lines(path, lines)
        return
    for line in lines:
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()


def run(args: Namespace) -> None:
    from fairseq_detg.experiment.config import load_config
    from fairseq_detg.experiment.run import Run

    Run(load_config(args.overrides)).execute()


def demo(args: Namespace) -> None:
    from fairseq_detg.experiment.demo import run_demo

    with tempfile.TemporaryDirectory(prefix="detg-demo-") as scratch:
        _write(None, run_demo(args.work_dir or Path(scratch)))


def translate(args: Namespace) -> None:
    translator = Translator(args.system)
    detokenize = Detokenizer(translator.system.target_lang)
    trees = parse_trees(_read(args.input), args.input or _STDIN)
    lists = translator.translate(trees, args.nbest or 1, args.threads, args.batch_size, args.trace)

    def lines() -> Iterator[str]:
        for segment, found in enumerate(tracked(lists, "translating") if args.output else lists):
            if args.nbest:
                yield from (translation.nbest_line(segment) for translation in found)
                continue
            text = detokenize(found[0].words)
            yield (
                json.dumps({"text": text, **asdict(found[0])}, ensure_ascii=False)
                if args.trace
                else text
            )

    _write(args.output, lines())


def tokenize(args: Namespace) -> None:
    tokenizer = Tokenizer(args.lang)
    _write(args.output, (" ".join(tokenizer(line)) for line in _read(args.input)))


def align(args: Namespace) -> None:
    files = SetFiles("train", args.trees, [], args.target, None)
    _write(args.output, map(format_links, build_corpus(files, "", args.seed, args.threads).links()))


def extract(args: Namespace) -> None:
    if args.folder.exists() and any(args.folder.iterdir()):
        raise FileError(args.folder, None, "the folder is not empty")
    corpus = build_corpus(SetFiles("train", args.trees, [], args.target, args.links), "", 0, 1)
    args.folder.mkdir(parents=True, exist_ok=True)
    corpus.vocabularies.save(args.folder)
    build_grammar(args.grammar, corpus, GrammarConfig(), args.folder)
    print(describe_coverage(args.grammar, corpus))


def lm(args: Namespace) -> None:
    if not args.arpa and not args.evaluate:
        raise DetgError("give --arpa, --evaluate or both")
    try:
        ngrams = estimate(map(str.split, _read(args.input)), args.order)
    except ValueError as error:
        raise FileError(args.input or _STDIN, None, str(error)) from error
    if args.arpa:
        write_arpa(ngrams, args.arpa)
    if args.evaluate:
        sentences = [words for words in map(str.split, read_lines(args.evaluate)) if words]
        if not sentences:
            raise FileError(args.evaluate, None, "there is no text to evaluate")
        figures = LanguageModel.compile(ngrams).perplexity(sentences)
        print("perplexity {:.2f} with unknown words, {:.2f} without".format(*figures))


def tune(args: Namespace) -> None:
    from fairseq_detg.experiment.system_tuning import tune_system
    from fairseq_detg.tuning.mert import TuningConfig

    files = SetFiles("dev", args.trees, args.references, None, None)
    dev = HeldOutSet.read_for_tuning(files, System.load(args.system).target_lang)
    tune_system(args.system, dev, TuningConfig(), args.seed, args.threads)
