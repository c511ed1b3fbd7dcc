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
    grammar: Callable[[Any, int], _core.Grammar]  # made from those tables and their version
    follows_tree: bool = True  # whether it translates subtree by subtree


RULES_FILE = "rules.bin"
STORED_GRAMMARS = {
    "edges": StoredGrammar(
        ArrayFormat("edge rules", 3, oldest=2),
        _core.EdgeTables,
        lambda tables, version: _core.EdgeGrammar(tables, is_loose=version == 2),
    ),
    "dep2str": StoredGrammar(
        ArrayFormat("dep2str rules", 3, oldest=2),
        _core.FragmentTables,
        lambda tables, _: _core.FragmentGrammar(tables),
    ),
    "spans": StoredGrammar(
        ArrayFormat("span rules", 2),
        {1: _core.SpanTables, 2: _core.PackedPhrases},
        lambda tables, _: _core.SpanGrammar(tables),
        follows_tree=False,
    ),
}
GRAMMARS = tuple(STORED_GRAMMARS)


def load_grammar(name: str, folder: Folder) -> _core.Grammar:
    stored, file = STORED_GRAMMARS[name], folder / RULES_FILE
    version, _ = stored.format.open(file)
    return stored.grammar(load_struct(stored.format, file, stored.tables), version)
