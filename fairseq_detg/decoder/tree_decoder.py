"""Searches for the best translations of trees, with a system folder's models."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.decoder.features import FEATURES
from fairseq_detg.decoder.grammars import load_grammar
from fairseq_detg.decoder.rescorer import Rescorer
from fairseq_detg.decoder.sentence_encoder import Prepared, SentenceEncoder
from fairseq_detg.decoder.system import NMT_FEATURE, SYSTEM_FILE, SearchConfig
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.translation import AppliedRule, Kept, Translation
from fairseq_detg.errors import FileError
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.parallel import batched, ordered_map
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabularies


class TreeDecoder:
    """Safe to share between threads."""

    def __init__(
        self,
        folder: Path | SystemFolder,
        glossary: Glossary | None = None,
    ) -> None:
        folder = SystemFolder.open(folder) if isinstance(folder, Path) else folder
        self.folder = folder
        self.system = system = folder.system
        self.vocabularies = Vocabularies.load(folder)
        self.encoder = SentenceEncoder(
            self.vocabularies, system.target_lang, glossary or Glossary(), system.split_unknown
        )
        loaded = [FEATURES[name](folder, self.vocabularies) for name in system.features]
        self._scorers = [folder.scorer(name, self.vocabularies) for name in system.scorers]
        loaded += self._scorers
        features = [part for feature in loaded for part in feature.core_features()]
        self.grammar, self.features = load_grammar(self.system.grammar, folder), features
        self._decoder = _core.Decoder(self.grammar, features)

        self.weights = self._decoder.initial_weights()
        if self.system.weights and self.system.weights.keys() != self.weights.keys():
            cause = f"the weights must be these: {', '.join(self.weights)}"
            raise FileError(folder.path / SYSTEM_FILE, None, cause)
        self.weights.update(self.system.weights)
        self.final_weights = self.system.rescoring_weights if self.system.rescored else self.weights
        if self.system.rescored:
            if self.final_weights.keys() != {*self.weights, NMT_FEATURE}:
                cause = f"the rescoring weights must be the others and {NMT_FEATURE}"
                raise FileError(folder.path / SYSTEM_FILE, None, cause)
            self._rescore = Rescorer(folder)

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
        prepared = [self.encoder(tree) for tree in trees]
        if self._scorers:
            limit = self.system.search.rule_limit
            strings = any(scorer.needs_strings for scorer in self._scorers)
            candidates = [self._decoder.candidates(each.core, limit, strings) for each in prepared]
            for scorer in self._scorers:
                scorer.annotate(prepared, candidates)
        return prepared

    def search(
        self,
        sentence: Prepared,
        nbest: int = 1,
        weights: Sequence[float] | None = None,
        trace: bool = False,
    ) -> list[Translation]:
        """Positions are those of `sentence.source`. `weights` replace the system's, in order."""
        found = self.search_ids(sentence, self.system.rescored or nbest, weights, trace)
        translations = [self.spell_out(translation, sentence) for translation in found]
        if self.system.rescored:
            return self._rescore(sentence.given, translations, self.final_weights)[:nbest]
        return translations

    def search_ids(
        self,
        sentence: Prepared,
        nbest: int = 1,
        weights: Sequence[float] | None = None,
        trace: bool = False,
        search: SearchConfig | None = None,
    ) -> list[_core.Translation]:
        fraction = min(
            (scorer.beam_fraction(len(sentence.given)) for scorer in self._scorers), default=1
        )
        options = (search or self.system.search).for_core(fraction)
        chosen = list(self.weights.values()) if weights is None else weights
        return self._decoder.translate(sentence.core, chosen, options, nbest, trace)

    def spell_out(self, found: _core.Translation, sentence: Prepared) -> Translation:
        words, kept = self._spelt(found.words), []
        for position, start in found.copies:
            constraint, copy = sentence.copies[position]
            words[start : start + len(copy)] = copy
            kept.append(Kept(start, start + len(copy), constraint.text, constraint.reason))
        values = dict(zip(self.weights, found.values, strict=True))
        rules = [self._describe(step, sentence) for step in found.steps]
        return Translation(words, found.links, values, found.score, rules, found.affiliations, kept)

    def _spelt(self, ids: Sequence[int]) -> list[str]:
        """Copies are left blank."""
        known = self.vocabularies.target.words
        words = [known[word] if word < len(known) else "" for word in ids]
        return words if "".join(words).isascii() else [*map(self.encoder.in_target_style, words)]

    def _describe(self, step: _core.Step, sentence: Prepared) -> AppliedRule:
        is_copy, positions = step.kind == "copy", step.positions
        return AppliedRule(
            kind=step.kind,
            head=step.head,
            positions=positions,
            source=[sentence.source.tree.words[position] for position in positions],
            target=sentence.copies[step.head][1] if is_copy else self._spelt(step.words),
            orientation=step.orientation,
            values={n: value for n, value in zip(self.weights, step.values, strict=True) if value},
            slots=step.slots,
            bounds=step.bounds,
            pair=step.origin if step.origin >= 0 else None,
        )
