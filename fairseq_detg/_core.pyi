"""The C++ core, as csrc/bindings/module.cc exposes it. The headers in csrc/ hold the contracts."""

from collections.abc import Callable, Sequence
from enum import Enum

from fairseq_detg.storage import Arrays

_Progress = Callable[[int, int], None]
_Words = Sequence[int]

MAX_ORDER: int
MAX_PHRASE_WORDS: int
MAX_SENTENCE_WORDS: int

def extract_edge_grammar(
    corpus: Arrays, max_phrase_words: int, max_growth: int, rule_limit: int, progress: _Progress
) -> Arrays: ...
def edge_examples(corpus: Arrays, max_growth: int, max_words: int) -> Arrays: ...
def count_edges(corpus: Arrays) -> dict[str, int]: ...

class Grammar: ...

class EdgeGrammar(Grammar):
    def __init__(self, tables: Arrays) -> None: ...

class NgramList:
    vocabulary: list[str]
    def compile(self) -> Arrays: ...
    def write_arpa(self, write: Callable[[bytes], object]) -> None: ...

def estimate_kneser_ney(
    text: Arrays, vocabulary: Sequence[str], order: int, progress: _Progress
) -> NgramList: ...

class ArpaReader:
    def read_line(self, line: str) -> None: ...
    def finish(self) -> NgramList: ...

class Piece: ...

class NgramModel:
    def __init__(self, compiled: Arrays) -> None: ...
    def sentence_start(self) -> Piece: ...
    def append_word(self, piece: Piece, word: int) -> float: ...
    def append_piece(self, piece: Piece, following: Piece) -> float: ...

class Step:
    kind: Enum
    head: int
    dependent: int
    first: int
    last: int
    orientation: Enum
    words: list[int]
    values: list[float]

class Translation:
    words: list[int]
    links: list[tuple[int, int]]
    copies: list[tuple[int, int]]
    values: list[float]
    score: float
    steps: list[Step]

def feature_names() -> list[str]: ...

class Feature:
    def __init__(self, name: str, arrays: Arrays) -> None: ...

class SearchOptions:
    def __init__(self, beam: int, threshold: float, pop_limit: int, rule_limit: int) -> None: ...

class Decoder:
    def __init__(self, grammar: Grammar, features: Sequence[Feature]) -> None: ...
    def initial_weights(self) -> dict[str, float]: ...
    def translate(
        self,
        sentence: Arrays,
        weights: Sequence[float],
        options: SearchOptions,
        count: int,
        with_steps: bool,
    ) -> list[Translation]: ...
    def word_strings(self, sentence: Arrays, rule_limit: int) -> Arrays: ...

class Pool:
    def __init__(self, references: Sequence[Sequence[_Words]], value_count: int) -> None: ...
    def add(self, sentence: int, words: _Words, values: Sequence[float]) -> bool: ...
    def bleu(self, translations: Sequence[_Words]) -> float: ...

class Point:
    weights: list[float]
    bleu: float

class LineSearch:
    def __init__(self, pool: Pool, directions: Sequence[Sequence[float]]) -> None: ...
    def along(self, weights: Sequence[float], direction: int) -> Point: ...
    def climb(self, weights: Sequence[float]) -> Point: ...
