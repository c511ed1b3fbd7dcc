"""The stored rule tables of the three grammars."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from fairseq_detg import _core
from fairseq_detg.storage import ArrayFormat, Folder, Struct, load_struct


@dataclass(frozen=True)
class StoredGrammar:
    format: ArrayFormat
    tables: type[Struct] | Mapping[int, type[Struct]]  # by version, if that matters
    grammar: Callable[[Any], _core.Grammar]  # made from those tables
    follows_tree: bool = True  # whether it translates subtree by subtree


RULES_FILE = "rules.bin"
STORED_GRAMMARS = {
    "edges": StoredGrammar(
        ArrayFormat("edge rules", 2, oldest=2), _core.EdgeTables, _core.EdgeGrammar
    ),
    "dep2str": StoredGrammar(
        ArrayFormat("dep2str rules", 3, oldest=2), _core.FragmentTables, _core.FragmentGrammar
    ),
    "spans": StoredGrammar(
        ArrayFormat("span rules", 2),
        {1: _core.SpanTables, 2: _core.PackedPhrases},
        _core.SpanGrammar,
        follows_tree=False,
    ),
}
GRAMMARS = tuple(STORED_GRAMMARS)


def load_grammar(name: str, folder: Folder) -> _core.Grammar:
    stored = STORED_GRAMMARS[name]
    return stored.grammar(load_struct(stored.format, folder / RULES_FILE, stored.tables))
