"""Splits, guesses at or transliterates a word that no rule translates, as the corpus suggests.

A word in a script that the target language does not use is foreign, and a copy of it helps no
reader. Any other word is copied, unless the corpus has shown that something else does better.
"""

from collections.abc import Iterator
from functools import lru_cache

import regex

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.text.constraints.source import Place
from fairseq_detg.text.constraints.splitting import split_around_known, split_unknown
from fairseq_detg.text.unknown.backoff import Backoff, Guess
from fairseq_detg.text.unknown.edits import Edit, editable_parts
from fairseq_detg.text.unknown.model import UnknownWordModel
from fairseq_detg.text.unknown.names import NAME_TAG, case_of, is_marked_as_name
from fairseq_detg.text.unknown.spelling import (
    MAX_CHARACTERS,
    characters_of,
    is_plain_word,
    is_unspaced,
    letters_of,
    meaningful_parts,
    scripts_of,
)
from fairseq_detg.text.unknown.transliteration import transliterate
from fairseq_detg.text.unknown.votes import winner
from fairseq_detg.text.vocabulary import UNKNOWN, Vocabularies

_NAME_OR_DOT = regex.compile(r"\p{P}+|\P{P}+")

# A guess needs more votes than these.
_MIN_EDIT_VOTES = 0.03
_MIN_CHARACTER_VOTES, _MIN_STEM_VOTES = 0.05, 0.3


class LearntBackoff(Backoff):
    def __init__(self, model: UnknownWordModel, vocabularies: Vocabularies) -> None:
        self._model, self._vocabularies = model, vocabularies
        self._foreign_scripts = frozenset(model.foreign_scripts)
        self._untranslated = frozenset(model.untranslated)
        self._count = lru_cache(CACHED_WORDS)(self._count_of)
        self._edited = lru_cache(CACHED_WORDS)(self._edit)

    def parts(self, word: str, upos: str) -> list[Place]:
        if self._count(word) or len(word) > MAX_CHARACTERS:
            return []
        if not self._is_foreign(word):
            is_compound = upos != NAME_TAG and case_of(word) in self._model.compounds
            may_split = is_compound and not self._is_target_word(word)
        elif is_unspaced(word):
            return self._unspaced_parts(word, upos)
        else:
            may_split = not self._is_name(word, upos)
        if not may_split or self._edited(word):
            return []
        return split_unknown(word, self._vocabularies.words)

    def guess(self, word: str, upos: str) -> Guess | None:
        if self._count(word):
            return None
        is_name = self._is_name(word, upos)
        if not self._is_foreign(word):
            found = None if is_name or self._is_target_word(word) else self._edited(word)
            return Guess(found, "guessed") if found else None
        # An edit may find a known name under another ending.
        if found := self._edited(word) or (None if is_name else self._related(word)):
            return Guess(found, "guessed")
        found = transliterate(word, self._model)
        return Guess(found, "transliterated") if found else None

    def _unspaced_parts(self, word: str, upos: str) -> list[Place]:
        places = split_around_known(word, self._count)
        if self._is_name(word, upos):
            # A given name and a surname are written with a dot between them.
            if len(names := [match.span() for match in _NAME_OR_DOT.finditer(word)]) > 1:
                return names
            # A name is split only where a parser has stuck a known one to an ordinary word.
            parts = [word[start:end] for start, end in places]
            has_known = any(len(part) > 1 and self._count(part) for part in parts)
            if not has_known or any(len(p) == 1 and self._is_spelt_as_name(p) for p in parts):
                return []
        return places if len(places) > 1 else []

    def _count_of(self, word: str) -> int:
        """How often the corpus has the word, or 0 if it never translates it."""
        known = self._vocabularies.words
        number = known.nearest_id(word)
        if number == UNKNOWN or known.words[number] in self._untranslated:
            return 0
        return int(known.counts[number])

    def _is_foreign(self, word: str) -> bool:
        return not self._foreign_scripts.isdisjoint(scripts_of(word))

    def _is_target_word(self, word: str) -> bool:
        return word.lower() in self._vocabularies.target.ids

    def _is_name(self, word: str, upos: str) -> bool:
        if is_marked_as_name(word, upos, self._vocabularies.upos):
            return True
        return is_unspaced(word) and self._is_spelt_as_name(word, with_prior=True)

    def _is_spelt_as_name(self, word: str, with_prior: bool = False) -> bool:
        features = [*[""] * with_prior, *characters_of(word)]
        return bool(winner(self._model.name_odds.cast_by(features)))

    def _edit(self, word: str) -> str | None:
        """The translation that the edits which apply to the word agree on most."""
        if is_unspaced(word) or not is_plain_word(word):
            return None
        letters = letters_of(word)

        def translate(known: str) -> tuple[str, float] | None:
            return next(self._model.translations.cast_by([known]), None)

        def votes() -> Iterator[tuple[str, float]]:
            for packed, weight in self._model.edits.cast_by(editable_parts(letters)):
                found = Edit.unpack(packed).translations(letters, translate, self._is_target_word)
                yield from ((text, weight * share) for text, share in found)

        return winner(votes(), _MIN_EDIT_VOTES)

    def _related(self, word: str) -> str | None:
        """The translation of the known words that have the most in common with this one."""
        if not is_plain_word(word):
            return None
        least = _MIN_CHARACTER_VOTES if is_unspaced(word) else _MIN_STEM_VOTES
        return winner(self._model.lexicon.cast_by(meaningful_parts(word)), least)
