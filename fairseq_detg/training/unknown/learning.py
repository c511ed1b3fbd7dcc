"""Puts together the model of unknown words."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from fairseq_detg.text.constraints.splitting import split_unknown
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.unknown.model import UnknownWordModel
from fairseq_detg.text.unknown.names import case_of
from fairseq_detg.text.unknown.spelling import (
    MAX_CHARACTERS,
    is_unspaced,
    letters_of,
    scripts_of,
    without_accents,
)
from fairseq_detg.text.unknown.votes import Votes
from fairseq_detg.text.vocabulary import Vocabulary
from fairseq_detg.training.unknown.edits import Translations, learn_edits
from fairseq_detg.training.unknown.held_out import HeldOutWord, Tally, held_out_words
from fairseq_detg.training.unknown.lexicon import learn_lexicon
from fairseq_detg.training.unknown.linked_words import LinkedWord, linked_words
from fairseq_detg.training.unknown.transliteration import (
    find_transliterations,
    learn_name_odds,
    learn_sounds,
)

_MIN_SCRIPT_SHARE = 0.05  # of a language's words; a rarer script is only quoted in it
_MAX_COMPOUNDS_TRIED = 3000


def learn_unknown_words(corpus: AlignedCorpus) -> UnknownWordModel:
    source, target = corpus.vocabularies.words, corpus.vocabularies.target
    words = linked_words(corpus)
    foreign_scripts = _foreign_scripts(words)

    def is_foreign(word: str) -> bool:
        return not foreign_scripts.isdisjoint(scripts_of(word))

    # A word that a translator left in the source's script is no translation.
    left = set(filter(is_foreign, target.words))
    for word in words:
        for other in left.intersection(word.translations):
            del word.translations[other]
    linked = [w for w in words if w.translations and len(w.text) <= MAX_CHARACTERS]
    foreign = [word for word in linked if is_foreign(word.text)]
    translations = _usual_translations(linked)
    # A word that the target language has too is always copied.
    held_out = [w for w in held_out_words(corpus, words) if not w.is_target_word(w.text.lower())]
    spaced = [word for word in held_out if not is_unspaced(word.text)]
    editable = [word for word in spaced if is_foreign(word.text) or not word.is_name]
    shared = [word for word in held_out if not is_foreign(word.text)]
    names = find_transliterations(foreign)
    return UnknownWordModel(
        foreign_scripts=sorted(foreign_scripts),
        target_scripts=[s for s in _main_scripts(target.words) if s not in foreign_scripts],
        untranslated=[word.text for word in words if not word.translations],
        compounds=_cases_to_split(shared[:_MAX_COMPOUNDS_TRIED], source, words),
        translations=Votes.of({word: dict([found]) for word, found in translations.items()}),
        edits=learn_edits(editable, translations),
        lexicon=learn_lexicon(foreign),
        name_odds=learn_name_odds(names, foreign),
        sounds=learn_sounds(names),
    )


def _main_scripts(words: Sequence[str]) -> list[str]:
    """The most used first."""
    counts = Counter(script for word in words for script in scripts_of(word))
    return [name for name, n in counts.most_common() if n >= _MIN_SCRIPT_SHARE * counts.total()]


def _foreign_scripts(words: Sequence[LinkedWord]) -> set[str]:
    """The source's scripts whose words are mostly translated into another script."""
    changes: Counter[str] = Counter()
    for word in words:
        if written := scripts_of(next(iter(word.translations), "")):
            for script in scripts_of(word.text):
                changes[script] += -1 if script in written else 1
    return {script for script in _main_scripts([w.text for w in words]) if changes[script] > 0}


def _usual_translations(words: Sequence[LinkedWord]) -> Translations:
    """Of the words of spaced scripts, by their letters with accents and then without."""
    translations: dict[str, tuple[str, float]] = {}
    for word in words:
        best = next(iter(word.translations))
        if not is_unspaced(word.text) and scripts_of(word.text) and best[0].isalpha():
            translations.setdefault(letters_of(word.text), (best, word.reliability))
    for letters, found in list(translations.items()):
        translations.setdefault(without_accents(letters), found)
    return translations


def _cases_to_split(
    held_out: Sequence[HeldOutWord], source: Vocabulary, words: Sequence[LinkedWord]
) -> list[str]:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for word in held_out:
        if places := split_unknown(word.text, source):
            parts = (words[source.nearest_id(word.text[start:end])] for start, end in places)
            is_hit = any(next(iter(part.translations), "") in word.linked for part in parts)
            tallies[case_of(word.text)].add(word, is_hit)
    return [case for case, tally in tallies.items() if tally.beats_copying()]
