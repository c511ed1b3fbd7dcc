"""Translates trees with a system folder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_detg import _core
from fairseq_detg.corpus.tree import Tree
from fairseq_detg.corpus.vocabulary import UNKNOWN, Vocabularies
from fairseq_detg.decoder.system import SYSTEM_FILE, System
from fairseq_detg.decoder.translation import AppliedRule, Translation
from fairseq_detg.errors import FileError
from fairseq_detg.grammar.tables import load_grammar
from fairseq_detg.lm.model import LM_FILE, LanguageModel
from fairseq_detg.parallel import batched, ordered_map
from fairseq_detg.storage import Arrays

BATCH_SIZE = 16


@dataclass(frozen=True)
class Prepared:
    """A tree with all that can be computed before the weights are known."""

    tree: Tree
    inputs: Arrays


class Translator:
    """Safe to share between threads."""

    def __init__(self, folder: Path, models: Mapping[str, Any] | None = None) -> None:
        """`models` stand in for the folder's checkpoints, by scorer name."""
        self.system = System.load(folder)
        self.vocabularies = Vocabularies.load(folder)
        features = [_core.Feature(n, self._feature_arrays(n, folder)) for n in self.system.features]
        self._scorers = []
        for name in self.system.scorers:
            from fairseq_detg.decoder.scorers import load_scorer  # imports fairseq

            scorer = load_scorer(name, folder, self.vocabularies, (models or {}).get(name))
            self._scorers.append(scorer)
            features.append(scorer.feature())
        self._decoder = _core.Decoder(load_grammar(self.system.grammar, folder), features)

        self.weights = self._decoder.initial_weights()
        if self.system.weights and self.system.weights.keys() != self.weights.keys():
            cause = f"the weights must be these: {', '.join(self.weights)}"
            raise FileError(folder / SYSTEM_FILE, None, cause)
        self.weights.update(self.system.weights)

    def translate(
        self,
        trees: Iterable[Tree],
        nbest: int = 1,
        threads: int = 1,
        batch_size: int = BATCH_SIZE,
        trace: bool = False,
    ) -> Iterator[list[Translation]]:
        """An n-best list for each tree, in order. Threads and batch size don't change it."""

        def translate_batch(batch: list[Tree]) -> list[list[Translation]]:
            return [self.search(sentence, nbest, trace=trace) for sentence in self.prepare(batch)]

        for lists in ordered_map(translate_batch, batched(trees, batch_size), threads):
            yield from lists

    def prepare(self, trees: Sequence[Tree]) -> list[Prepared]:
        sentences = [self._encode(tree) for tree in trees]
        if self._scorers:
            limit = self.system.search.rule_limit
            candidates = [self._decoder.candidates(sentence, limit) for sentence in sentences]
            for scorer in self._scorers:
                annotations = scorer.annotate(sentences, candidates)
                for inputs, more in zip(sentences, annotations, strict=True):
                    inputs.update(more)
        return [Prepared(*pair) for pair in zip(trees, sentences, strict=True)]

    def search(
        self,
        sentence: Prepared,
        nbest: int = 1,
        weights: Sequence[float] | None = None,
        trace: bool = False,
    ) -> list[Translation]:
        """`weights` replace the system's, in the same order."""
        options = _core.SearchOptions(**asdict(self.system.search))
        chosen = list(self.weights.values()) if weights is None else weights
        found = self._decoder.translate(sentence.inputs, chosen, options, nbest, trace)
        return [self._spell_out(translation, sentence.tree) for translation in found]

    def _feature_arrays(self, name: str, folder: Path) -> Arrays:
        if name != "language_model":
            return {}
        model = LanguageModel.load(folder / LM_FILE)
        return {**model.arrays, "word_map": model.encode(self.vocabularies.target.words)}

    def _encode(self, tree: Tree) -> Arrays:
        lowered = [word.lower() for word in tree.words]
        copies = self.vocabularies.target.encode(lowered)
        for position in np.flatnonzero(copies == UNKNOWN):
            copies[position] = len(self.vocabularies.target) + lowered.index(lowered[position])
        return {
            "words": self.vocabularies.words.encode(tree.words),
            "tags": self.vocabularies.tags.encode(tree.tags),
            "upos": self.vocabularies.upos.encode(tree.upos),
            "relations": self.vocabularies.relations.encode(tree.relations),
            "heads": np.array(tree.heads, np.int32),
            "copies": copies,
            "punctuation": np.array([tag == "PUNCT" for tag in tree.upos], np.uint8),
        }

    def _spell_out(self, found: _core.Translation, tree: Tree) -> Translation:
        known = self.vocabularies.target.words
        copies = {position: tree.words[source] for source, position in found.copies}
        words = [copies.get(position) or known[word] for position, word in enumerate(found.words)]
        values = dict(zip(self.weights, found.values, strict=True))
        rules = [self._describe(step, tree) for step in found.steps]
        return Translation(words, found.links, values, found.score, rules, found.affiliations)

    def _describe(self, step: _core.Step, tree: Tree) -> AppliedRule:
        known, is_edge = self.vocabularies.target.words, step.dependent >= 0
        positions = [step.head, step.dependent] if is_edge else step.source
        source = [tree.words[position] for position in positions]
        return AppliedRule(
            kind=step.kind.name,
            head=step.head,
            positions=positions,
            source=source,
            target=source if step.kind.name == "copy" else [known[word] for word in step.words],
            orientation=step.orientation.name if is_edge else None,
            values={n: value for n, value in zip(self.weights, step.values, strict=True) if value},
        )
