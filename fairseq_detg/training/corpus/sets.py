"""Reads whole dev and test sets."""

from dataclasses import dataclass, field, replace
from typing import Protocol

from fairseq_detg.errors import FileError
from fairseq_detg.text.conllu import read_trees
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.lines import read_parallel_lines
from fairseq_detg.text.tree import Tree
from fairseq_detg.training.corpus.folder import SetFiles


class WordCutter(Protocol):
    case: LetterCase

    def __call__(self, line: str) -> list[str]: ...


@dataclass(frozen=True)
class HeldOutSet:
    name: str
    trees: list[Tree]
    references: list[list[str]]  # raw lines, one list for each file
    supplied: list[str] | None = None  # the first references, if the user has tokenised them
    reference_words: list[list[list[str]]] = field(default_factory=list)  # see `tokenized`

    @classmethod
    def read(cls, files: SetFiles) -> "HeldOutSet":
        trees = list(read_trees(files.source))
        references = [read_parallel_lines(p, len(trees), files.source) for p in files.translations]
        supplied = None
        if files.tokenized:
            supplied = read_parallel_lines(files.tokenized, len(trees), files.source)
        return cls(files.name, trees, references, supplied)

    @classmethod
    def read_for_tuning(cls, files: SetFiles) -> "HeldOutSet":
        dev = cls.read(files)
        if not any(dev.trees):
            raise FileError(files.source, None, "there are no trees to tune on")
        return dev

    def tokenized(self, tokenizer: WordCutter) -> "HeldOutSet":
        """With the words of its references, which can be cut only once training words are known."""
        words = (
            []
            if self.supplied is None
            else [[tokenizer.case.lower(s).split() for s in self.supplied]]
        )
        words += [list(map(tokenizer, lines)) for lines in self.references[len(words) :]]
        return replace(self, reference_words=words)
