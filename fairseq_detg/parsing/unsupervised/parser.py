"""The parser for a language that has none."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairseq_detg.errors import DetgError
from fairseq_detg.parsing.base import Parser
from fairseq_detg.storage import ArrayFormat, StoredFile
from fairseq_detg.text.languages import Language
from fairseq_detg.text.tokens import split_tokens
from fairseq_detg.text.tree import ROOT, Tree
from fairseq_detg.text.vocabulary import pack_words, unpack_words

_FORMAT = ArrayFormat("word classes", 1)
_FUNCTION_WORDS = 100


class UnsupervisedParser(Parser):
    learns = True
    finds_syntax = False

    @classmethod
    def check(cls, model: str, language: Language) -> None:
        if model:
            raise DetgError(f"the parser {cls.name} takes no model, so leave out ':{model}'")

    @classmethod
    def train(cls, lines: Sequence[str], model: str, language: Language, path: Path) -> None:
        counts = Counter(word for line in lines for word in split_tokens(line))
        _FORMAT.save(path, {"words": pack_words(word for word, _ in counts.most_common())})

    def load(self, file: StoredFile) -> None:
        self._function_words = set(unpack_words(_FORMAT.load(file)["words"])[:_FUNCTION_WORDS])

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        return [self._tree(line) for line in lines]

    def _tree(self, line: str) -> Tree:
        tree, words = Tree.empty(line), split_tokens(line)
        for number, word in enumerate(words, 1):
            is_frequent = word in self._function_words
            upos = "PUNCT" if not any(map(str.isalnum, word)) else "X" if is_frequent else "NOUN"
            head, relation = (ROOT, "root") if number == len(words) else (len(words) - 1, "dep")
            tree.append(word, upos, word if is_frequent else None, head, relation)
        return tree
