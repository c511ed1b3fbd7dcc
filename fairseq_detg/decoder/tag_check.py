"""Notices trees from another parser than the one that a system learnt from."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairseq_detg.errors import FileError
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabularies

# A rare tag or two is normal. Another tag set shows in all three of these.
_MIN_WORDS, _MIN_LABELS, _MIN_SHARE = 10, 3, 0.3
_SHOWN = 6


class TagCheck:
    """Weighs all the trees of one input."""

    def __init__(self, vocabularies: Vocabularies) -> None:
        self._known = {"tags": vocabularies.tags, "relations": vocabularies.relations}
        self._unknown: dict[str, Counter[str]] = {kind: Counter() for kind in self._known}
        self._words = 0

    def add(self, trees: Sequence[Tree], name: str | Path) -> None:
        self._words += sum(map(len, trees))
        for kind, known in self._known.items():
            unknown = self._unknown[kind]
            unknown.update(x for tree in trees for x in getattr(tree, kind) if x not in known.ids)
            enough = max(_MIN_WORDS, _MIN_SHARE * self._words)
            if len(unknown) >= _MIN_LABELS and unknown.total() >= enough:
                found = " ".join(label for label, _ in unknown.most_common(_SHOWN))
                cause = (
                    f"{unknown.total() / self._words:.0%} of the words have {kind} that the system "
                    f"has never seen ({found}); it learnt {' '.join(known.words[:_SHOWN])} and so "
                    "on. Use the parser that made its training trees"
                )
                raise FileError(name, None, cause)
