"""What a parser is, and the registry of parsers."""

from collections.abc import Sequence

from fairseq_detg.registry import Extension, Registry
from fairseq_detg.text.languages import Language
from fairseq_detg.text.tree import Tree


class Parser(Extension):
    """`parser=NAME` or `parser=NAME:MODEL` chooses one. One thread at a time calls it."""

    def __init__(self, model: str, language: Language) -> None:
        """Loads the model. `model` is what follows the colon, and absolute if it is a folder."""

    @classmethod
    def check(cls, model: str, language: Language) -> None:
        """Raises DetgError if it is plain, without loading anything, that loading would fail."""

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        """One tree for each line, none of which is empty. A tree may have several roots."""
        raise NotImplementedError


PARSERS = Registry(
    "parser",
    Parser,
    {
        "stanza": "fairseq_detg.parsing.stanza_parser:StanzaParser",
        "spacy": "fairseq_detg.parsing.spacy_parser:SpacyParser",
    },
)
register_parser = PARSERS.register
