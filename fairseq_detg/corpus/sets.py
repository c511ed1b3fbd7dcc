"""Reads the target side of a set, and whole dev and test sets."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairseq_detg.corpus.conllu import read_trees
from fairseq_detg.corpus.folder import SetFiles
from fairseq_detg.corpus.text import read_parallel_lines
from fairseq_detg.corpus.tokenizer import Tokenizer
from fairseq_detg.corpus.tree import Tree
from fairseq_detg.errors import FileError


def target_words(files: SetFiles, count: int, language: str) -> Iterator[tuple[str, list[str]]]:
    """Each line of the first translation with its words, tokenised unless they are supplied so."""
    tokenize = Tokenizer(language) if not files.tokenized else lambda line: line.lower().split()
    for line in read_parallel_lines(files.tokenized or files.translations[0], count, files.trees):
        yield line, tokenize(line)


@dataclass(frozen=True)
class HeldOutSet:
    name: str
    trees: list[Tree]
    references: list[list[str]]  # raw lines, one list for each file
    reference_words: list[list[list[str]]]  # likewise, tokenised

    @classmethod
    def read(cls, files: SetFiles, language: str) -> "HeldOutSet":
        trees = list(read_trees(files.trees))
        references = [read_parallel_lines(p, len(trees), files.trees) for p in files.translations]
        tokenize = Tokenizer(language)
        words = [[tokenize(line) for line in lines] for lines in references[1:]]
        if references:
            words.insert(0, [first for _, first in target_words(files, len(trees), language)])
        return cls(files.name, trees, references, words)

    @classmethod
    def read_for_tuning(cls, files: SetFiles, language: str) -> "HeldOutSet":
        dev = cls.read(files, language)
        if not any(dev.trees):
            raise FileError(files.trees, None, "there are no trees to tune on")
        return dev
