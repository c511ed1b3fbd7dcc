"""The commands that each do one stage of training."""

from argparse import Namespace
from collections.abc import Iterable

from fairseq_detg.cli.output import write
from fairseq_detg.decoder.language_model import LanguageModel
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.limits import MAX_SEGMENT_WORDS
from fairseq_detg.text.languages import Language
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.lines import STANDARD_INPUT, read_input, read_lines
from fairseq_detg.text.links import format_links
from fairseq_detg.text.tokenizer import Tokenizer
from fairseq_detg.training.corpus.building import Selection, build_corpus, describe_pairs
from fairseq_detg.training.corpus.folder import SetFiles
from fairseq_detg.training.ngrams import estimate, write_arpa
from fairseq_detg.training.rules import GrammarConfig, build_grammar, describe_coverage


def tokenize(args: Namespace) -> None:
    lines: Iterable[str] = read_input(args.input)
    if args.system:
        tokenizer = SystemFolder.open(args.system).target_text().tokenizer
    else:
        lines = list(lines)
        # A few lines may not show it, so Unicode's own list of such languages counts too.
        dotless = LetterCase.of(lines).dotless or Language.of(args.lang).code in ("tr", "az")
        tokenizer = Tokenizer.learn(lines, LetterCase(dotless))
    write(args.output, (" ".join(tokenizer(line)) for line in lines))


def align(args: Namespace) -> None:
    files = SetFiles("train", args.trees, [], args.target, None)
    built = build_corpus(files, "", args.seed, args.threads, Selection(MAX_SEGMENT_WORDS))
    write(args.output, map(format_links, built.links_by_line()))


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
