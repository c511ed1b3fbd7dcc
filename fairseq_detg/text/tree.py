"""A parsed source segment."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from fairseq_detg.text.markup import Markup

ROOT = -1


@dataclass(frozen=True)
class Tree:
    """One entry per word. Heads count from 0, and exactly one is ROOT unless the tree is empty."""

    words: list[str]
    upos: list[str]
    xpos: list[str]
    heads: list[int]
    relations: list[str]
    text: str = field(default="", compare=False)  # as it was written, if that is known
    # Such as "zum" for "zu dem": by the first word, how many words it is and how it is written.
    contractions: dict[int, tuple[int, str]] = field(default_factory=dict, compare=False)
    in_capitals: bool = field(default=False, compare=False)  # the line was, before truecasing
    markup: Markup | None = field(default=None, compare=False)  # if it was parsed from a line

    @classmethod
    def empty(cls, text: str = "") -> "Tree":
        return cls([], [], [], [], [], text)

    def append(
        self, word: str, upos: str | None, xpos: str | None, head: int, relation: str
    ) -> None:
        self.words.append(word)
        self.upos.append(upos or "_")
        self.xpos.append(xpos or "_")
        self.heads.append(head)
        self.relations.append(relation or "_")

    def __len__(self) -> int:
        return len(self.words)

    @property
    def tags(self) -> list[str]:
        """What general rules match on: the finer tag, where the parser gives one."""
        return [
            fine if fine != "_" else coarse
            for fine, coarse in zip(self.xpos, self.upos, strict=True)
        ]

    def fault(self) -> tuple[int, str] | None:
        """The first word whose head is out of range or on a cycle, and what is wrong with it."""
        for word, head in enumerate(self.heads):
            if not ROOT <= head < len(self):
                return word, f"head {head + 1} is out of range: the tree has {len(self)} words"
        reached_from = [-1] * len(self)
        for start in range(len(self)):
            word = start
            while word != ROOT and reached_from[word] < 0:
                reached_from[word] = start
                word = self.heads[word]
            if word != ROOT and reached_from[word] == start:
                return word, f"the heads form a cycle: word {word + 1} depends on itself"
        return None

    def join_roots(self) -> None:
        """Hangs each later sentence of a segment on the one before it."""
        roots = [word for word, head in enumerate(self.heads) if head == ROOT]
        for previous, root in pairwise(roots):
            self.heads[root] = previous
            self.relations[root] = "parataxis"

    def layout(self) -> tuple[str, list[tuple[int, int]]]:
        """The text, and where each word is in it. The words of a contraction share its place."""
        if self.words and not self.contractions and "".join(self.words) == self.text:
            return self.text, list(pairwise(accumulate(map(len, self.words), initial=0)))
        tokens = self._tokens()
        if places := _places(self.text, tokens):
            return self.text, places
        end = -1
        for size, form in tokens:
            places += [(end + 1, end := end + 1 + len(form))] * size
        return " ".join(form for _, form in tokens), places

    def written(self) -> str:
        """The text, even where the words do not spell it."""
        return self.text or self.layout()[0]

    def spells_text(self) -> bool:
        return bool(_places(self.text, self._tokens()))

    def spelt(self, unspaced: Iterable[int]) -> str:
        """The text that the words make, with a space after each but the `unspaced`."""
        # The words of a contraction touch, even where they are written as they stand.
        inner = {
            word
            for first, (size, _) in self.contractions.items()
            for word in range(first, min(first + size - 1, len(self)))
        }
        touching = {*unspaced, *inner, len(self) - 1}
        parts, end = [], 0
        for size, form in self._tokens():
            end += size
            parts += [form, "" if end - 1 in touching else " "]
        return "".join(parts)

    def _tokens(self) -> list[tuple[int, str]]:
        """Each word or contraction as it is written, with how many words it is."""
        if not self.contractions:
            return [(1, word) for word in self.words]
        tokens, word = [], 0
        while word < len(self):
            size, form = self.contractions.get(word, (1, self.words[word]))
            if "".join(self.words[word : word + size]) == form:  # as in "do" and "n't"
                size, form = 1, self.words[word]
            tokens.append((min(size, len(self) - word), form))
            word += size
        return tokens


def _places(text: str, tokens: list[tuple[int, str]]) -> list[tuple[int, int]]:
    """None at all unless the tokens spell the text."""
    places, end = [], 0
    for size, form in tokens:
        start = text.find(form, end, end + 1 + len(form))
        if start < 0 or (start > end and text[end] != " "):
            return []
        end = start + len(form)
        places += [(start, end)] * size
    return places if end == len(text) else []
