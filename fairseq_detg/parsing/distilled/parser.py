"""The distilled parser as a system stores and runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path

import msgspec
import numpy as np

from fairseq_detg import _core
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.parsing.base import Parser
from fairseq_detg.parsing.distilled.spelling import characters_of, spelling_of, spelt_sentences
from fairseq_detg.storage import Array, ArrayFormat, StoredFile, verified
from fairseq_detg.text.languages import Language
from fairseq_detg.text.tree import Tree

_FORMAT = ArrayFormat("distilled parser", 1)


@dataclass(frozen=True)
class Inventory:
    tags: list[tuple[str, str]]  # UPOS with the parser's own
    relations: list[str]
    contractions: dict[str, list[str]]  # the words of each, such as "zu" and "dem" for "zum"
    joins_words: bool  # whether a word may hold a space

    @property
    def label_counts(self) -> _core.LabelCounts:
        return _core.LabelCounts(len(self.tags), len(self.relations))


def save_parser(inventory: Inventory, segmenter: Array, parser: Array, path: Path) -> None:
    packed = np.frombuffer(msgspec.msgpack.encode(inventory), np.uint8)
    _FORMAT.save(path, {"inventory": packed, "segmenter": segmenter, "parser": parser})


class DistilledParser(Parser):
    @classmethod
    def check(cls, model: str, language: Language) -> None:
        raise DetgError(
            f"the parser {cls.name} learns from another parser's trees, so name that one, or "
            "supply the trees"
        )

    def load(self, file: StoredFile) -> None:
        arrays = _FORMAT.load_lazily(file)
        try:
            self._segmenter, self._parser = arrays["segmenter"], arrays["parser"]
            packed = verified(arrays["inventory"])
            self._inventory = msgspec.msgpack.decode(packed.data, type=Inventory)
            self._labels = self._inventory.label_counts
        except (KeyError, ValueError, msgspec.DecodeError) as error:
            raise FileError(file.path, None, f"invalid {_FORMAT.kind}: {error}") from error

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        inventory, text = self._inventory, "\n".join(lines)
        places = _core.segment(self._segmenter, characters_of(text, inventory.joins_words))
        tokens = [text[start:end] for start, end in places.tolist()]
        ends = places[:, 0].searchsorted([*accumulate(len(line) + 1 for line in lines)]).tolist()
        split = [self._expanded(tokens[a:b]) for a, b in zip([0, *ends], ends, strict=False)]

        spellings = b"".join(map(spelling_of, chain.from_iterable(words for words, _ in split)))
        sentences = spelt_sentences(spellings, [len(words) for words, _ in split])
        found = _core.parse(self._parser, sentences, self._labels)
        tags = [inventory.tags[number] for number in found.tags.tolist()]
        relations = [inventory.relations[number] for number in found.relations.tolist()]
        heads, starts, trees = found.heads.tolist(), sentences.offsets.tolist(), []
        for line, (words, contractions), start in zip(lines, split, starts, strict=False):
            own = slice(start, start + len(words))
            upos, xpos = [tag[0] for tag in tags[own]], [tag[1] for tag in tags[own]]
            trees.append(Tree(words, upos, xpos, heads[own], relations[own], line, contractions))
        return trees

    def _expanded(self, tokens: list[str]) -> tuple[list[str], dict[int, tuple[int, str]]]:
        """The words, and the contractions as a `Tree` has them."""
        known = self._inventory.contractions
        if known.keys().isdisjoint(tokens):
            return tokens, {}
        words: list[str] = []
        contractions = {}
        for token in tokens:
            if token in known:
                contractions[len(words)] = len(known[token]), token
            words += known.get(token, [token])
        return words, contractions
