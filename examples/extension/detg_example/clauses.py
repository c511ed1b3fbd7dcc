"""A parser with no model: the words of a clause hang on its last word."""

from collections.abc import Sequence

import regex

from fairseq_detg.parsing import Parser
from fairseq_detg.text.tree import ROOT, Tree

WORD = regex.compile(r"\p{Han}|[^\W\p{Han}]+|\S")
CLAUSE = regex.compile(r"\P{P}+\p{P}*|\p{P}+")


class ClauseParser(Parser):
    def parse(self, lines: Sequence[str]) -> list[Tree]:
        return [self.tree(line) for line in lines]

    def tree(self, line: str) -> Tree:
        """Each clause has a root of its own. fairseq-detg joins them."""
        tree = Tree.empty(line)
        for clause in CLAUSE.findall(line):
            words = WORD.findall(clause)
            last = len(tree) + len(words) - 1
            for word in words:
                head = ROOT if len(tree) == last else last
                tag = "X" if word[0].isalnum() else "PUNCT"
                tree.append(word, upos=tag, xpos=None, head=head, relation="dep")
        return tree
