"""The stored rule tables of the three grammars."""

from collections.abc import Callable

from fairseq_detg import _core
from fairseq_detg.storage import ArrayFormat, Folder, LazyArrays

RULES_FILE = "rules.bin"
RULE_FORMATS = {
    "edges": ArrayFormat("edge rules", 2, oldest=2),
    "dep2str": ArrayFormat("dep2str rules", 2, oldest=2),
    "spans": ArrayFormat("span rules", 1),
}
GRAMMARS = tuple(RULE_FORMATS)

_CLASSES: dict[str, Callable[[LazyArrays], _core.Grammar]] = {
    "edges": _core.EdgeGrammar,
    "dep2str": _core.FragmentGrammar,
    "spans": _core.SpanGrammar,
}


def load_grammar(name: str, folder: Folder) -> _core.Grammar:
    return _CLASSES[name](RULE_FORMATS[name].load_lazily(folder / RULES_FILE))
