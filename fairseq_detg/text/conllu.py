"""CoNLL-U (https://universaldependencies.org/format.html), one tree per segment."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_SEGMENT_WORDS
from fairseq_detg.text.lines import read_lines
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.tree import Tree

_COLUMNS = 10
_NO_SPACE = "SpaceAfter=No"
_IN_CAPITALS = "# in_capitals = yes"
_RANGE_OR_EMPTY_NODE = re.compile(r"([0-9]{1,9})([-.])([0-9]{1,9})")
_WORD_AFTER_CR = re.compile(r"\r[0-9]+\t")
SEGMENT_COMMENT = re.compile(r"#\s*(text|sent_id)\s*=")


def read_trees(path: Path, any_length: bool = False) -> Iterator[Tree]:
    return parse_trees(read_lines(path), path, any_length)


def parse_trees(lines: Iterable[str], name: str | Path, any_length: bool = False) -> Iterator[Tree]:
    """A block with `# text` or `# sent_id` but no words is an empty segment."""
    builder = _TreeBuilder(name, any_length)
    for number, padded in enumerate(lines, 1):
        line = padded.strip()
        if "\r" in line and _WORD_AFTER_CR.search(line):
            raise FileError(name, number, "a CR alone does not end a line; save it with LF or CRLF")
        if line.startswith("#"):
            builder.add_comment(line)
        elif line:
            builder.add_word(line, number)
        elif builder.is_segment:
            yield builder.finish()
            builder = _TreeBuilder(name, any_length)
    if builder.is_segment:
        yield builder.finish()


def format_tree(tree: Tree) -> str:
    """Ends in one newline, so that writing it as a line leaves the blank line after it."""
    rows = zip(tree.words, tree.upos, tree.xpos, tree.heads, tree.relations, strict=True)
    lines = [f"# text = {tree.written()}", *[_IN_CAPITALS] * tree.in_capitals]
    for number, (word, upos, xpos, head, relation) in enumerate(rows, 1):
        if number - 1 in tree.contractions:
            size, form = tree.contractions[number - 1]
            lines.append(f"{number}-{number + size - 1}\t{form}" + "\t_" * (_COLUMNS - 2))
        lines.append(f"{number}\t{word}\t_\t{upos}\t{xpos}\t_\t{head + 1}\t{relation}\t_\t_")
    return "\n".join(lines) + "\n"


class _TreeBuilder:
    def __init__(self, name: str | Path, any_length: bool) -> None:
        self.name, self.any_length = name, any_length
        self.is_segment = False
        self.tree = Tree.empty()
        self.line_numbers: list[int] = []
        self.unspaced: set[int] = set()  # the words that no space follows

    def add_comment(self, line: str) -> None:
        if match := SEGMENT_COMMENT.match(line):
            self.is_segment = True
            if match[1] == "text":
                self.tree = replace(self.tree, text=clean(line[match.end() :]))
        elif line == _IN_CAPITALS:
            self.tree = replace(self.tree, in_capitals=True)

    def add_word(self, line: str, number: int) -> None:
        self.is_segment = True
        fields = line.split("\t")
        if len(fields) != _COLUMNS:
            cause = f"expected CoNLL-U's {_COLUMNS} tab-separated columns, found {len(fields)}"
            raise FileError(self.name, number, cause)
        identifier, form, _, upos, xpos, _, head, relation, _, misc = map(str.strip, fields)
        expected = len(self.line_numbers) + 1
        is_unspaced = misc != "_" and _NO_SPACE in misc.split("|")
        if identifier != str(expected):
            if match := _RANGE_OR_EMPTY_NODE.fullmatch(identifier):
                if match[2] == "-" and int(match[1]) == expected < int(match[3]) and clean(form):
                    self.tree.contractions[expected - 1] = int(match[3]) - expected + 1, clean(form)
                    if is_unspaced:
                        self.unspaced.add(int(match[3]) - 1)
                return
            hint = "; is a blank line missing above?" if identifier == "1" else ""
            cause = f"expected word number {expected}, found {identifier!r}{hint}"
            raise FileError(self.name, number, cause)
        if expected > MAX_SEGMENT_WORDS and not self.any_length:
            cause = f"the tree has more than {MAX_SEGMENT_WORDS} words; split the segment"
            raise FileError(self.name, number, cause)
        if not (head.isascii() and head.isdigit() and len(head) < 10):
            raise FileError(self.name, number, f"the head {head!r} is not a word number")
        if not fields[1]:
            raise FileError(self.name, number, "the word's form is empty")
        # Parsers make words of stray spaces. Every kind of space, there or inside a word, is one.
        self.tree.append(" ".join(form.split()) or " ", upos, xpos, int(head) - 1, relation)
        self.line_numbers.append(number)
        if is_unspaced:
            self.unspaced.add(expected - 1)

    def finish(self) -> Tree:
        if fault := self.tree.fault():
            raise FileError(self.name, self.line_numbers[fault[0]], fault[1])
        self.tree.join_roots()
        if self.unspaced and not self.tree.spells_text():
            return replace(self.tree, text=self.tree.spelt(self.unspaced))
        return self.tree
