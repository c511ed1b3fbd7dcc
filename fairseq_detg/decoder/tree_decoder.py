"""Searches for the best translations of trees, with a system folder's models."""

import copy
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.decoder.confidence import find_doubts, signals
from fairseq_detg.decoder.corrections.corrections import Corrections
from fairseq_detg.decoder.features import FEATURES
from fairseq_detg.decoder.features.python import PythonFeature
from fairseq_detg.decoder.grammars import STORED_GRAMMARS, load_grammar
from fairseq_detg.decoder.hints import Hints
from fairseq_detg.decoder.negation_guard import NegationGuard
from fairseq_detg.decoder.rescorer import Rescorer
from fairseq_detg.decoder.second_pass import SecondPass
from fairseq_detg.decoder.sentence_encoder import Prepared, SentenceEncoder
from fairseq_detg.decoder.system import NMT_FEATURE, SYSTEM_FILE, SearchConfig
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.translation import AppliedRule, Kept, Translation
from fairseq_detg.decoder.unknown_words import list_unknown, load_backoff
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.parallel import batched, ordered_map
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.negation import NEGATION_FILE, NegationModel
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabularies

_FURTHER_CANDIDATES = 200
_WORD_CHOICES = 12
_LINK_RULES = 100  # for each source side, when a corrected pair is aligned
_USUAL_NGRAM_WEIGHT = 0.05


class TreeDecoder:
    """Safe to share between threads."""

    def __init__(
        self,
        folder: Path | SystemFolder,
        glossary: Glossary | None = None,
        is_corrected: bool = False,
    ) -> None:
        """With `is_corrected`, the corrections in the system's folder apply."""
        folder = SystemFolder.open(folder) if isinstance(folder, Path) else folder
        self.folder = folder
        self.system = system = folder.system
        self.vocabularies = Vocabularies.load(folder)
        backoff = load_backoff(folder, self.vocabularies)
        is_learnt = NEGATION_FILE in (folder.identities or ())  # older systems lack it
        negation = NegationModel.load(folder) if is_learnt else NegationModel.empty()
        self.encoder = SentenceEncoder(
            self.vocabularies,
            (system.source_lang, system.target_lang),
            glossary or Glossary(),
            backoff,
            folder.target_text(self.vocabularies),
            NegationGuard(negation, self.vocabularies),
            STORED_GRAMMARS[system.grammar].follows_tree,
        )
        self._loaded = [FEATURES[name](folder, self.vocabularies) for name in system.features]
        self.scorers = [folder.scorer(name, self.vocabularies) for name in system.scorers]
        self._loaded += self.scorers
        in_two_passes = [each for each in self.scorers if each.estimated]
        self.second_pass = next(iter(in_two_passes), None)
        if len(in_two_passes) > 1:
            raise DetgError("only one of a system's scorers may have a second pass")
        self._estimated = {name for each in self.scorers for name in each.estimated}
        parts = [(each.name, part) for each in self._loaded for part in each.core_features()]
        self.features = [part for _, part in parts]
        self.grammar = load_grammar(system.grammar, folder)
        self._decoder = _core.Decoder(self.grammar, self.features)

        self.weights = _initial_weights(parts)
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
        self.corrections = None
        if is_corrected:
            text = self.encoder.target_text
            self.corrections = Corrections(folder, self.vocabularies, text, self._link_scores)
        # Corrections bring one more value, which tuning has not seen. Its unit is the n-grams'.
        self._bonus = _core.CorrectionBonus()
        self._corrected = self.with_feature(self._bonus)
        unit = abs(self.weights.get("language_model", 0)) or _USUAL_NGRAM_WEIGHT
        self._bonus_weights = {
            name: unit * weight for name, weight in self._bonus.initial_weights()
        }

    def weights_of(self, found: Translation) -> dict[str, float]:
        """Those by which it was chosen."""
        weights = self.final_weights | self._bonus_weights
        return {name: weights[name] for name in found.values}

    def with_feature(self, feature: _core.Feature) -> "TreeDecoder":
        """For `search_ids`, which must then be given this feature's weights after the others."""
        extended = copy.copy(self)
        extended.features = [*self.features, feature]
        extended._decoder = _core.Decoder(self.grammar, extended.features)
        return extended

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
            sentences = self.prepare(batch)
            lists = self.search_batch(sentences, nbest, trace=trace)
            return [
                self.finished(sentence, found, trace)
                for sentence, found in zip(sentences, lists, strict=True)
            ]

        for lists in ordered_map(translate_batch, batched(trees, batch_size), threads):
            yield from lists

    def finished(
        self, sentence: Prepared, found: list[Translation], trace: bool
    ) -> list[Translation]:
        """Numbers the words as the input does. In a trace, the best one gets its doubts."""
        best, *others = (each.renumbered(sentence.given, sentence.source.origins) for each in found)
        if trace and not best.correction:
            best.doubts.extend(find_doubts(best))
        return [best, *others]

    def encode(self, tree: Tree, bans_words: bool = False) -> Prepared:
        """Unlike `prepare`, this runs no feature."""
        if not self.corrections:
            return self.encoder(tree)
        return self.encoder(tree, partial(self.corrections.hints, bans_words=bans_words))

    def prepare(self, trees: Sequence[Tree], bans_words: bool = False) -> list[Prepared]:
        """Does all the work that does not depend on the weights."""
        prepared = [self.encode(tree, bans_words) for tree in trees]
        for each in prepared:
            if each.hints:
                each.core.attach(self._bonus, each.hints.recent)
        for part in self.features:
            if isinstance(part, _core.PythonRuleFeature | _core.PythonHypothesisFeature):
                # A strong reference would form a cycle through the core, which is never collected.
                for each in prepared:
                    each.core.attach(part, _core.PythonAnnotation(weakref.ref(each)))
        for feature in self._loaded:
            feature.prepare(prepared)
        # A scorer that is written in Python has done its part in `prepare`.
        scorers = [each for each in self.scorers if not isinstance(each, PythonFeature)]
        if scorers := [each for each in scorers if each.needs_candidates]:
            limit = self.system.search.rule_limit
            strings = any(scorer.needs_strings for scorer in scorers)
            candidates = [self._decoder.candidates(each.core, limit, strings) for each in prepared]
            for scorer in scorers:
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
        return self.search_batch([sentence], nbest, weights, trace)[0]

    def search_batch(
        self,
        sentences: Sequence[Prepared],
        nbest: int = 1,
        weights: Sequence[float] | None = None,
        trace: bool = False,
    ) -> list[list[Translation]]:
        """Gives what `search` gives for each, but hypothesis features score them together."""
        lists = self.search_ids_batch(sentences, self.system.rescored or nbest, weights, trace)
        results = []
        for sentence, found in zip(sentences, lists, strict=True):
            if self.corrections and (remembered := self.corrections.recall(sentence)):
                results.append(
                    [self.corrections.translation(sentence, remembered, self.final_weights)]
                )
                continue
            found = self._acceptable(found, sentence, weights, trace)
            translations = [self.spell_out(translation, sentence) for translation in found]
            if self.system.rescored:
                final = self.final_weights | self._bonus_weights
                translations = self._rescore(sentence.given, translations, final)
            if self.system.calibration and sentence.source.tree:
                confidence = self.system.calibration(self.signals(translations[0], sentence))
                translations[0] = replace(translations[0], confidence=confidence)
            results.append(translations[:nbest])
        return results

    def word_choices(self, sentence: Prepared) -> list[list[list[str]]]:
        """For each word, the strings that its rules turn it into, the commonest first."""
        choices: list[list[list[str]]] = [[] for _ in sentence.source.tree.words]
        if choices:
            found = self._decoder.candidates(sentence.core, _WORD_CHOICES, True)
            bounds = pairwise(found.string_offsets.tolist())
            for position, (start, end) in zip(found.positions.tolist(), bounds, strict=True):
                if start < end:
                    choices[position].append(
                        self._spelt(found.strings[start:end].tolist(), sentence)
                    )
        return choices

    def signals(self, found: Translation, sentence: Prepared) -> dict[str, float]:
        return signals(found, sentence, self.vocabularies.words)

    def _link_scores(self, sentence: Prepared) -> list[tuple[int, int, float]]:
        return self._decoder.link_scores(sentence.core, _LINK_RULES)

    def _acceptable(
        self,
        found: list[_core.Translation],
        sentence: Prepared,
        weights: Sequence[float] | None,
        trace: bool,
    ) -> list[_core.Translation]:
        """Looks further down for candidates that keep the order of placeholders such as %s, and
        in which no rules together write what is banned."""
        bans = sentence.hints.bans if sentence.hints else []

        def is_allowed(translation: _core.Translation) -> bool:
            return not any(ban.is_broken_by(translation) for ban in bans)

        def is_acceptable(translation: _core.Translation) -> bool:
            copied = [position for position, _ in translation.copies]
            return sentence.source.is_ordered(copied) and is_allowed(translation)

        if not (sentence.source.constraints or bans) or all(map(is_acceptable, found)):
            return found
        more = self.search_ids(sentence, max(len(found), _FURTHER_CANDIDATES), weights, trace)
        if allowed := [*filter(is_acceptable, more)] or [*filter(is_allowed, more)]:
            return allowed[: len(found)]
        (stricter,) = self.prepare([sentence.given], bans_words=True)
        is_same = stricter.new_ids == sentence.new_ids  # unless corrections have changed meanwhile
        return self.search_ids(stricter, len(found), weights, trace) if is_same else found

    def search_ids(
        self,
        sentence: Prepared,
        nbest: int = 1,
        weights: Sequence[float] | None = None,
        trace: bool = False,
        search: SearchConfig | None = None,
    ) -> list[_core.Translation]:
        """The core's own n-best list, before any rescoring. `search` replaces the settings."""
        return self.search_ids_batch([sentence], nbest, weights, trace, search)[0]

    def search_ids_batch(
        self,
        sentences: Sequence[Prepared],
        nbest: int = 1,
        weights: Sequence[float] | None = None,
        trace: bool = False,
        search: SearchConfig | None = None,
    ) -> list[list[_core.Translation]]:
        search = search or self.system.search
        options = [search.for_core(self._beam_fraction(each)) for each in sentences]
        chosen = list(self.weights.values()) if weights is None else weights
        features, decoder = self.features, self._decoder
        if len({bool(each.hints) for each in sentences}) > 1:  # the first correction has just come
            return [self.search_ids(each, nbest, weights, trace, search) for each in sentences]
        if any(each.hints for each in sentences):
            features, decoder = self._corrected.features, self._corrected._decoder
            chosen = [*chosen, *self._bonus_weights.values()]
        if not (scorer := self.second_pass):
            cores = [each.core for each in sentences]
            return decoder.translate(cores, chosen, options, nbest, trace)

        second = SecondPass(features, chosen, scorer.estimated)

        def in_two_passes(sentence: Prepared, own: _core.SearchOptions) -> list[_core.Translation]:
            if not len(sentence.core.words):
                return decoder.translate([sentence.core], chosen, [own], nbest, trace)[0]
            forest = decoder.forest(sentence.core, second.first_weights, own)
            reader = scorer.prefix_reader(sentence)
            return second.search(forest, reader, search.prefix_beam, nbest, trace)

        return [*map(in_two_passes, sentences, options)]

    def _beam_fraction(self, sentence: Prepared) -> float:
        words = len(sentence.given)
        return min((scorer.beam_fraction(words) for scorer in self.scorers), default=1)

    def spell_out(self, found: _core.Translation, sentence: Prepared) -> Translation:
        words, kept = self._spelt(found.words, sentence), []
        for position, start in found.copies:
            constraint, copied = sentence.copies[position]
            words[start : start + len(copied)] = copied
            guess = sentence.guesses.get(position)
            reason = guess.treatment if guess else constraint.reason
            if reason != "guessed":  # that is a word like any other, to be spaced and capitalised
                kept.append(Kept(start, start + len(copied), constraint.text, reason))
        if sentence.hints:
            kept = sorted(
                [*kept, *_learnt_spellings(found, sentence.hints, kept)], key=lambda k: k.start
            )
        unknown = list_unknown(sentence, (position for position, _ in found.copies))
        values = dict(zip(self._names(sentence), found.values, strict=False))
        rules = [self._describe(step, sentence) for step in found.steps]
        return Translation(
            words,
            found.links,
            values,
            found.score,
            rules,
            found.affiliations,
            kept,
            unknown,
            found.word_scores,
        )

    def _names(self, sentence: Prepared) -> Iterable[str]:
        return self.weights | self._bonus_weights if sentence.hints else self.weights

    def _spelt(self, ids: Sequence[int], sentence: Prepared) -> list[str]:
        words = sentence.target_words(ids)
        return words if "".join(words).isascii() else [*map(self.encoder.target_text.spell, words)]

    def _describe(self, step: _core.Step, sentence: Prepared) -> AppliedRule:
        is_copy, positions = step.kind == "copy", step.positions
        guess = sentence.guesses.get(step.head) if is_copy else None
        values = zip(self._names(sentence), step.values, strict=False)
        return AppliedRule(
            kind=guess.treatment if guess else step.kind,
            head=step.head,
            positions=positions,
            source=[sentence.source.tree.words[position] for position in positions],
            target=[*sentence.copies[step.head][1]]
            if is_copy
            else self._spelt(step.words, sentence),
            orientation=step.orientation,
            values={n: value for n, value in values if value and n not in self._estimated},
            slots=step.slots,
            bounds=step.bounds,
            pair=step.origin if step.origin >= 0 else None,
            count=step.count,
        )


def _learnt_spellings(found: _core.Translation, hints: Hints, kept: list[Kept]) -> Iterator[Kept]:
    """The capitals that corrections gave new words, which the casing model cannot know."""
    taken, words = {at for each in kept for at in range(each.start, each.end)}, found.words
    for (first, end, word), text in hints.spellings.items():
        for position, at in found.links:
            if first <= position < end and words[at] == word and at not in taken:
                taken.add(at)
                yield Kept(at, at + 1, text, "learnt")


def _initial_weights(parts: Sequence[tuple[str, _core.Feature]]) -> dict[str, float]:
    """`parts` has each core feature with the name of the feature or scorer that made it."""
    weights, owners = {}, {NMT_FEATURE: "NMT rescoring"}
    for owner, part in parts:
        for name, weight in part.initial_weights():
            if name in owners:
                raise DetgError(f"{owners[name]} and {owner} both have a value named {name!r}")
            weights[name], owners[name] = weight, owner
    return weights
