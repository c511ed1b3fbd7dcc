"""A translation in words, and the formats that other tools read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fairseq_detg.text.links import Link, format_links
from fairseq_detg.text.pieces import Piece
from fairseq_detg.text.tree import Tree


@dataclass(frozen=True)
class AppliedRule:
    kind: str
    head: int  # the node that it applies to
    positions: list[int]  # of the source words that it translates, or of an edge's two ends
    source: list[str]
    target: list[str]  # its own words, without those of its slots
    orientation: str | None  # of an edge rule
    values: dict[str, float]  # of the features that need no context, where they are not zero
    slots: list[tuple[int, int]]  # for each, how many target words come before it, and its node
    bounds: list[int] | None  # of a rule that joins two spans: where they start, meet and end
    pair: int | None  # the number of a training pair that it came from
    count: float = 0  # of a word or phrase rule in training, if the table has that

    def renumbered(self, origins: Sequence[Sequence[int]]) -> "AppliedRule":
        return replace(
            self,
            head=origins[self.head][0],
            positions=[origins[position][0] for position in self.positions],
            slots=[(place, origins[node][0]) for place, node in self.slots],
            bounds=self.bounds
            and [
                min(origins[self.bounds[0]]),
                min(origins[self.bounds[1]]),
                max(origins[self.bounds[2] - 1]) + 1,
            ],
        )


@dataclass(frozen=True)
class Kept:
    """Words of a translation that are written in one fixed way."""

    start: int
    end: int
    text: str
    reason: str  # glossary, verbatim, number, learnt, transliterated or unknown


@dataclass(frozen=True)
class UnknownWord:
    """A word that no rule translates, or a part of one that was split."""

    position: int  # in the input's own tree
    word: str
    treatment: str  # copied, transliterated, guessed or split


@dataclass(frozen=True)
class Doubt:
    reason: str
    source: str
    positions: list[int]  # in the input's own tree
    words: list[int]  # of the translation


@dataclass(frozen=True)
class Correction:
    """A user's own translation of the whole segment."""

    number: int
    pieces: list[Piece]  # one for each word
    has_layout: bool  # whether those hold the line's tags and layout too


@dataclass(frozen=True)
class Translation:
    words: list[str]
    links: list[Link]
    values: dict[str, float]  # by the name of each feature value
    score: float
    rules: list[AppliedRule]  # bottom-up; empty unless a trace was asked for
    affiliations: list[list[int]]  # each word's source positions; also only in a trace
    kept: list[Kept]
    unknown: list[UnknownWord] = field(default_factory=list)
    # In a trace, each word's log probability under the prefix scorer, if the system has one.
    word_scores: list[float] = field(default_factory=list)
    confidence: float | None = None  # the expected chrF from 0 to 1, if the system is calibrated
    doubts: list[Doubt] = field(default_factory=list)  # only in a trace
    correction: Correction | None = None
    given: Tree = field(default_factory=Tree.empty, compare=False)  # the input, once renumbered

    def renumbered(self, given: Tree, origins: Sequence[Sequence[int]]) -> "Translation":
        """Maps positions back to the input's, since search may see words joined or split."""
        return replace(
            self,
            given=given,
            links=sorted({(word, target) for at, target in self.links for word in origins[at]}),
            rules=[rule.renumbered(origins) for rule in self.rules],
            affiliations=[
                sorted({w for at in own for w in origins[at]}) for own in self.affiliations
            ],
        )

    def nbest_line(self, segment: int) -> str:
        """Moses's format, with the alignment as a fifth field."""
        words = " ".join(map(_escape, self.words))
        values = " ".join(f"{name}= {value:.7g}" for name, value in self.values.items())
        fields = [segment, words, values, f"{self.score:.7g}", format_links(self.links)]
        return " ||| ".join(map(str, fields))


def _escape(word: str) -> str:
    """Escapes what a reader of the line would take for a field separator or a word break."""
    return word.replace("&", "&amp;").replace("|", "&#124;").replace(" ", "&#32;")
