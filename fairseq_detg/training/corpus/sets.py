"""Reads the target side of a set, and whole dev and test sets."""

from collections.abc import Callable
from dataclasses import dataclass

from fairseq_detg.errors import FileError
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.lines import read_parallel_lines
from fairseq_detg.text.tokenizer import Tokenizer
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.folder import SetFiles


def first_tokenizer(files: SetFiles, language: str) -> Callable[[str], list[str]]:
    """For the first translation, whose words the user may have supplied."""
    return Tokenizer(language) if not files.tokenized else lambda line: line.lower().split()


@dataclass(frozen=True)
class HeldOutSet:
    name: str
    trees: list[Tree]
    references: list[list[str]]  # raw lines, one list for each file
    reference_words: list[list[list[str]]]  # likewise, tokenised

    @classmethod
    def read(cls, files: SetFiles, language: str) -> "HeldOutSet":
        trees = list(read_trees(files.source))
        references = [read_parallel_lines(p, len(trees), files.source) for p in files.translations]
        tokenize = Tokenizer(language)
        words = [[tokenize(line) for line in lines] for lines in references[1:]]
        if references:
            first = files.tokenized or files.translations[0]
            lines = read_parallel_lines(first, len(trees), files.source)
            words.insert(0, list(map(first_tokenizer(files, language), lines)))
        return cls(files.name, trees, references, words)

    @classmethod
    def read_for_tuning(cls, files: SetFiles, language: str) -> "HeldOutSet":
        dev = cls.read(files, language)
        if not any(dev.trees):
            raise FileError(files.source, None, "there are no trees to tune on")
        return dev
