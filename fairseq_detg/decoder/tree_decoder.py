"""Searches for the best translations of trees, with a system folder's models."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fairseq_detg import _core
from fairseq_detg.corpus.tree import Tree
from fairseq_detg.corpus.vocabulary import Vocabularies
from fairseq_detg.decoder.sentence_encoder import Prepared, SentenceEncoder
from fairseq_detg.decoder.system import SYSTEM_FILE, System
from fairseq_detg.decoder.translation import AppliedRule, Kept, Translation
from fairseq_detg.errors import FileError
from fairseq_detg.grammar.tables import load_grammar
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.lm.model import LM_FILE, LanguageModel
from fairseq_detg.parallel import batched, ordered_map
from fairseq_detg.storage import Arrays
from fairseq_detg.wording.glossary import Glossary


class TreeDecoder:
    """Safe to share between threads."""

    def __init__(
        self,
        folder: Path,
        models: Mapping[str, Any] | None = None,
        glossary: Glossary | None = None,
    ) -> None:
        """`models` stand in for the folder's checkpoints, by scorer name."""
        self.system = System.load(folder)
        self.vocabularies = Vocabularies.load(folder)
        language = self.system.target_lang
        self._encoder = SentenceEncoder(self.vocabularies, language, glossary or Glossary())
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
            return [
                [
                    found.renumbered(sentence.source.origins)
                    for found in self.search(sentence, nbest, trace=trace)
                ]
                for sentence in self.prepare(batch)
            ]

        for lists in ordered_map(translate_batch, batched(trees, batch_size), threads):
            yield from lists

    def prepare(self, trees: Sequence[Tree]) -> list[Prepared]:
        prepared = [self._encoder(tree) for tree in trees]
        if self._scorers:
            sentences, limit = [each.inputs for each in prepared], self.system.search.rule_limit
            candidates = [self._decoder.candidates(sentence, limit) for sentence in sentences]
            for scorer in self._scorers:
                annotations = scorer.annotate(sentences, candidates)
                for inputs, more in zip(sentences, annotations, strict=True):
                    inputs.update(more)
        return prepared

    def search(
        self,
        sentence: Prepared,
        nbest: int = 1,
        weights: Sequence[float] | None = None,
        trace: bool = False,
    ) -> list[Translation]:
        """Positions are those of `sentence.source`. `weights` replace the system's, in order."""
        options = _core.SearchOptions(**asdict(self.system.search))
        chosen = list(self.weights.values()) if weights is None else weights
        found = self._decoder.translate(sentence.inputs, chosen, options, nbest, trace)
        return [self._spell_out(translation, sentence) for translation in found]

    def _feature_arrays(self, name: str, folder: Path) -> Arrays:
        if name != "language_model":
            return {}
        model = LanguageModel.load(folder / LM_FILE)
        return {**model.arrays, "word_map": model.encode(self.vocabularies.target.words)}

    def _spell_out(self, found: _core.Translation, sentence: Prepared) -> Translation:
        words, kept = self._spelt(found.words), []
        for position, start in found.copies:
            wording, copy = sentence.copies[position]
            words[start : start + len(copy)] = copy
            kept.append(Kept(start, start + len(copy), wording.text, wording.reason))
        values = dict(zip(self.weights, found.values, strict=True))
        rules = [self._describe(step, sentence) for step in found.steps]
        return Translation(words, found.links, values, found.score, rules, found.affiliations, kept)

    def _spelt(self, ids: Sequence[int]) -> list[str]:
        """Copies are left blank."""
        known = self.vocabularies.target.words
        words = [known[word] if word < len(known) else "" for word in ids]
        return words if "".join(words).isascii() else [*map(self._encoder.in_target_style, words)]

    def _describe(self, step: _core.Step, sentence: Prepared) -> AppliedRule:
        is_edge, is_copy = step.dependent >= 0, step.kind.name == "copy"
        positions = [step.head, step.dependent] if is_edge else step.source
        return AppliedRule(
            kind=step.kind.name,
            head=step.head,
            positions=positions,
            source=[sentence.source.tree.words[position] for position in positions],
            target=sentence.copies[step.head][1] if is_copy else self._spelt(step.words),
            orientation=step.orientation.name if is_edge else None,
            values={n: value for n, value in zip(self.weights, step.values, strict=True) if value},
            slots=step.slots,
            pair=step.origin if step.origin >= 0 else None,
        )
