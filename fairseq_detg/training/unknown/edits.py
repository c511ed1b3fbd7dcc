"""Learns which changes of spelling translate a word better than a copy does.

The words seen once stand in for unknown ones. They suggest edits, and then test them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rapidfuzz.distance import Postfix, Prefix

from fairseq_detg.text.unknown.edits import (
    ANY_WORD,
    MAX_EDIT,
    MIN_STEM,
    SOURCE_WORD,
    TARGET_WORD,
    Edit,
    editable_parts,
)
from fairseq_detg.text.unknown.spelling import END, START, letters_of
from fairseq_detg.text.unknown.votes import Votes
from fairseq_detg.training.unknown.held_out import HeldOutWord, Tally

Translations = Mapping[str, tuple[str, float]]

_MAX_EDITS = 2000
_MAX_SYNONYMS = 30
_MAX_INNER_EDIT = 2  # letters; more than that inside a word makes another word


def learn_edits(words: Sequence[HeldOutWord], translations: Translations) -> Votes:
    by_old = defaultdict(list)
    for edit in _suggested(words, translations):
        by_old[edit.old].append(edit)
    tallies: dict[Edit, Tally] = defaultdict(Tally)
    for word in words:
        letters = letters_of(word.text)

        def translate(known: str, own: str = letters) -> tuple[str, float] | None:
            return None if known == own else translations.get(known)

        for old in editable_parts(letters):
            for edit in by_old.get(old, ()):
                for text, share in edit.translations(letters, translate, word.is_target_word):
                    # Part of the translation is no hit, or "unhappy" would become "happy".
                    tallies[edit].add(word, word.linked == [text], share)
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for edit, tally in tallies.items():
        if tally.beats_copying():
            table[edit.old][edit.pack()] = tally.gain()
    return Votes.of(table)


def _suggested(words: Sequence[HeldOutWord], translations: Translations) -> list[Edit]:
    """The edits that would have translated more than one of the words."""
    synonyms = defaultdict(list)
    for known, (translation, _) in translations.items():
        synonyms[translation].append(known)

    def explaining(letters: str, linked: str) -> Iterator[Edit]:
        if change := _difference(letters, letters_of(linked)):
            yield Edit(*change, TARGET_WORD)
            yield Edit(*change, ANY_WORD)
        for prefix, stem, suffix in _affixed(linked):
            for known in synonyms.get(stem, [])[:_MAX_SYNONYMS]:
                if change := _difference(letters, known):
                    yield Edit(*change, SOURCE_WORD, prefix, suffix)

    counts = Counter(
        edit
        for word in words
        for linked in word.linked
        for edit in explaining(letters_of(word.text), linked)
    )
    frequent = [edit for edit, count in counts.most_common(_MAX_EDITS) if count > 1]
    return [Edit("", "", SOURCE_WORD), *frequent]


def _affixed(word: str) -> Iterator[tuple[str, str, str]]:
    """Each way to see the word as a stem with one affix at most."""
    yield "", word, ""
    for size in range(1, min(MAX_EDIT, len(word) - MIN_STEM + 1)):
        yield word[:size], word[size:], ""
        yield "", word[:-size], word[-size:]


def _difference(word: str, other: str) -> tuple[str, str] | None:
    """What to replace in one word, and by what, to get the other. None unless that is little."""
    if word == other or (word[0] != other[0] and word[-1] != other[-1]):
        return None
    before = Prefix.similarity(word, other)
    after = Postfix.similarity(word[before:], other[before:])
    old, new = word[before : len(word) - after], other[before : len(other) - after]
    limit = _MAX_INNER_EDIT if before and after else MAX_EDIT - 1
    if before + after < MIN_STEM or max(len(old), len(new)) > limit:
        return None
    if not after:
        return old + END, new + END
    if not before:
        return START + old, START + new
    # An insertion needs a letter to stand after.
    return (old, new) if old else (word[before - 1], word[before - 1] + new)
