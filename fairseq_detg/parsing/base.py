"""What a parser is, and the registry of parsers."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_detg.errors import DetgError
from fairseq_detg.registry import Extension, Registry
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.languages import Language
from fairseq_detg.text.tree import Tree

PARSER_FILE = "parser.bin"  # in a system: what its parser learnt from the training text
DISTILLED, DISTILLED_FILE = "distilled", "distilled_parser.bin"  # learnt from the training trees


class NoModelError(DetgError):
    """The parser does not cover the language."""


class Parser(Extension):
    """`parser=NAME` or `parser=NAME:MODEL` chooses one. One thread at a time calls it."""

    # One that learns has `train` and `load`. Only its own trees suit a system that was trained with
    # it, so it parses the text of supplied trees again.
    learns = False
    finds_syntax = True  # the grammars over dependency trees refuse a parser that does not

    def __init__(self, model: str, language: Language) -> None:
        """Loads the model. `model` is what follows the colon, and absolute if it is a folder."""

    @classmethod
    def check(cls, model: str, language: Language) -> None:
        """Raises DetgError if it is plain, without loading anything, that loading would fail."""

    @classmethod
    def train(cls, lines: Sequence[str], model: str, language: Language, path: Path) -> None:
        """Learns from the training set's source text, and writes a file that the system keeps."""
        raise NotImplementedError

    def load(self, file: StoredFile) -> None:
        """Reads what `train` wrote. This comes before the first `parse`."""
        raise NotImplementedError

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        """One tree for each line, none of which is empty. A tree may have several roots."""
        raise NotImplementedError


PARSERS = Registry(
    "parser",
    Parser,
    {
        "stanza": "fairseq_detg.parsing.stanza_parser:StanzaParser",
        "spacy": "fairseq_detg.parsing.spacy_parser:SpacyParser",
        "none": "fairseq_detg.parsing.unsupervised.parser:UnsupervisedParser",
        DISTILLED: "fairseq_detg.parsing.distilled.parser:DistilledParser",
    },
)
register_parser = PARSERS.register
