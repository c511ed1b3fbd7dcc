"""Turns a tree into the sentence that the core searches."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from fairseq_detg import _core
from fairseq_detg.decoder.guarded_backoff import GuardedBackoff
from fairseq_detg.decoder.hints import Hints
from fairseq_detg.decoder.negation_guard import NegationGuard
from fairseq_detg.decoder.target_text import TargetText
from fairseq_detg.decoder.zone_guard import Zones
from fairseq_detg.errors import DetgError
from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.constraints.finder import ConstraintFinder
from fairseq_detg.text.constraints.glossary import Glossary
from fairseq_detg.text.constraints.source import Constraint, Source
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.unknown.backoff import Backoff, Guess
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabularies, Vocabulary

CONTENT_TAGS = {"ADJ", "NOUN", "PROPN", "VERB"}
_ONE_WORD = re.compile(r"^[0-9A-Za-z]+$|://|^<\S+>$")
_MAX_COPY_WORDS = 30  # the language model sees a longer constraint as one word
_NO_CORRECTIONS = _core.Corrections([], [], [])


@dataclass(frozen=True, eq=False)
class Prepared:
    """A tree with all that can be computed before the weights are known."""

    given: Tree  # as it came in
    source: Source  # as search sees it, with each constraint as one word
    copies: list[tuple[Constraint, list[str]]]  # how each word is written if no rule translates it
    new_ids: dict[str, int]  # for the copied and learnt words that the target vocabulary lacks
    target_vocabulary: Vocabulary = field(repr=False)
    core: _core.Sentence
    guesses: dict[int, Guess]  # for the words whose copy is not the word itself
    hints: Hints | None = None  # if the system has corrections
    annotations: dict[str, Any] = field(default_factory=dict)  # Python features' own, by their name

    def target_words(self, ids: Sequence[int]) -> list[str]:
        """The lower-cased words that search means by these ids."""
        known = self.target_vocabulary.words
        return [known[word] if word < len(known) else self._new_words[word] for word in ids]

    @cached_property
    def _new_words(self) -> dict[int, str]:
        return {number: word for word, number in self.new_ids.items()}


class SentenceEncoder:
    def __init__(
        self,
        vocabularies: Vocabularies,
        languages: tuple[str, str],
        glossary: Glossary,
        backoff: Backoff,
        target_text: TargetText,
        negation: NegationGuard,
        follows_tree: bool,
    ) -> None:
        self._negation, self._follows_tree = negation, follows_tree
        backoff = GuardedBackoff(backoff, negation, vocabularies.words)
        self._vocabularies = vocabularies
        self._find_constraints = ConstraintFinder(
            vocabularies, languages, glossary, backoff.parts, backoff.better_cut
        )
        self._backoff = backoff
        self.foreign_scripts = self._find_constraints.foreign_scripts
        self.target_text = target_text
        remembered = lru_cache(CACHED_WORDS)
        self._copy, self._lower = remembered(self._copy_of), remembered(target_text.case.lower)
        self._source_id = remembered(vocabularies.words.nearest_id)
        self._alternatives = remembered(self._writable_alternatives)

    def __call__(
        self, given: Tree, find_hints: Callable[[Source], Hints | None] = lambda source: None
    ) -> Prepared:
        source, known = self._find_constraints(given), self._vocabularies
        tree = source.tree
        if len(tree) > _core.MAX_SENTENCE_WORDS:
            raise DetgError(f"a segment falls into over {_core.MAX_SENTENCE_WORDS} parts; split it")
        zones = Zones.find(source, given, self.target_text.copy)
        if self._follows_tree:
            source = zones.as_subtrees(source)
            tree = source.tree
        guesses = self._backoff.guesses(source)
        # If a word that is guessed at has rules, they could only delete it or leave it as it is.
        numbers = list(map(self._source_id, tree.words))
        for k in guesses:
            numbers[k] = UNKNOWN
        negations, fallbacks = self._negation(tree.words, numbers, source.constraints)
        guesses |= fallbacks
        if hints := find_hints(source):
            guesses = {at: guess for at, guess in guesses.items() if not hints.forbids(at, guess)}
        texts = zones.marks | {k: guess.text for k, guess in guesses.items()}
        positions = range(len(tree))
        written = map(texts.get, positions, tree.words)
        copies = list(map(self._copy, written, map(source.constraints.get, positions)))
        required = np.zeros(len(tree), bool)
        required[[*source.constraints, *zones.marks]] = True
        new = hints.new_ids if hints else {}
        ids = known.target.ids
        copied = [
            ids[word] if word in ids else new.setdefault(word, len(ids) + len(new))
            for word in map(self._lower, [word for _, words in copies for word in words])
        ]
        core = _core.Sentence(
            words=np.array(numbers, np.int32),
            tags=known.tags.encode(tree.tags),
            upos=known.upos.encode(tree.upos),
            relations=known.relations.encode(tree.relations),
            heads=np.array(tree.heads, np.int32),
            copies=np.array(copied, np.int32),
            copy_offsets=np.array([0, *accumulate(len(words) for _, words in copies)], np.int64),
            required=required,
            punctuation=np.array(
                [tag == "PUNCT" or k in zones.marks for k, tag in enumerate(tree.upos)], bool
            ),
            content=np.array([tag in CONTENT_TAGS for tag in tree.upos], bool),
            alternatives={k: self._alternatives(each) for k, each in source.constraints.items()},
            numeric=self._find_constraints.numeric(tree),
            reserved=self._find_constraints.reserved(source),
            zones=zones.at_gaps(len(tree)),
            negations=negations,
            corrections=hints.for_core() if hints else _NO_CORRECTIONS,
        )
        return Prepared(given, source, copies, new, known.target, core, guesses, hints)

    def target_ids(self, sentence: Prepared, words: Sequence[str]) -> list[int]:
        """The ids that search gives lower-cased words. Those it cannot write share one id."""
        ids = self._vocabularies.target.ids
        unwritable = len(self._vocabularies.target) + len(sentence.new_ids)
        return [ids.get(word, sentence.new_ids.get(word, unwritable)) for word in words]

    def _writable_alternatives(self, constraint: Constraint) -> list[list[int]]:
        """Those that a rule could write."""
        ids = self._vocabularies.target.ids
        forms = (self.target_text.tokenizer(text) for text in constraint.alternatives)
        return [[ids[w] for w in words] for words in forms if all(w in ids for w in words)]

    def _copy_of(self, word: str, constraint: Constraint | None) -> tuple[Constraint, list[str]]:
        if not constraint:
            plain = Constraint(self.target_text.copy(word), "unknown")
            return plain, [plain.text]
        words = [constraint.text]
        if not _ONE_WORD.search(constraint.text):
            words = self.target_text.tokenizer.cased(constraint.text)
        return constraint, words if 0 < len(words) <= _MAX_COPY_WORDS else [constraint.text]
