"""Spreads negation from a few seeds through a corpus's links, in both directions."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from fairseq_detg.storage import Array
from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.negation import ANY, NegationModel, find_affix
from fairseq_detg.text.vocabulary import Vocabulary, pack_words
from fairseq_detg.training.negation.carriers import find_carriers
from fairseq_detg.training.negation.paraphrases import Paraphrases
from fairseq_detg.training.negation.seeds import listed_negators, parsed_negators, unseen_negators
from fairseq_detg.training.negation.sides import Evidence, Side

_ROUNDS = 2
_MIN_COUNT, _FREQUENT = 4, 30
# Each of these is a share of a word's uses, in which the other side is negated or it has a link.
_OFTEN_NEGATED, _HALF_NEGATED, _MOSTLY_NEGATED, _ALWAYS_NEGATED = 0.3, 0.5, 0.75, 0.9
_OFTEN_LINKED, _HALF_LINKED = 0.2, 0.5
_MIN_CONCORD = 0.6
_MIN_AFFIX_WORDS, _MIN_AFFIX_SHARE = 3, 0.25  # of the words that have it, those that negate


def learn_negation(corpus: AlignedCorpus, source_lang: str, target_lang: str) -> NegationModel:
    known = corpus.vocabularies
    seeds = listed_negators(known.words, source_lang) | parsed_negators(corpus)
    source, target = Side.both(corpus, seeds, listed_negators(known.target, target_lang))
    for _ in range(_ROUNDS):
        found = Evidence.of(source, target)
        source.negators |= _negates(found, found.linked)
        # A target negator may stand for any negation, so it must mean nothing else.
        found = Evidence.of(target, source)
        target.negators |= _negates(found, found.only_linked)
    # An aligner often links "cannot" to "can" alone. Once the common negators are known, it is
    # enough that nothing else explains the translation's.
    found = Evidence.of(source, target)
    others = source.negators | _may_negate(found) & (found.linked >= _MIN_COUNT)
    source.negators |= _is_negated(Evidence.of(source, target, others), _MOSTLY_NEGATED, _MIN_COUNT)
    affixes = list(_affixes(known.words, seeds, _is_negated(found, _HALF_NEGATED, 1)))
    allowed = source.negators.copy()
    for _, _, words in affixes:
        source.negators[words] |= _is_negated(found, _HALF_NEGATED, 1)[words]
        allowed[words] |= _is_negated(found, _OFTEN_NEGATED, 1)[words]

    bound = _remove_concord(target, source)
    found = Evidence.of(target, source)
    bound |= _is_often_linked(found) & _is_negated(found, _ALWAYS_NEGATED, _MIN_COUNT)
    found = Evidence.of(source, target)
    allowed |= source.negators | _may_negate(found)
    _remove_concord(source, target)
    found = Evidence.of(source, target)
    # A seed is trusted unless more than a few sentences speak against it.
    trust = _MIN_COUNT * seeds
    source.negators &= found.negated + trust >= np.maximum(_HALF_NEGATED * (found.seen + trust), 1)
    if not found.negated[source.negators].any():
        return NegationModel.empty()
    paraphrases = Paraphrases(source, target, known)
    return NegationModel(
        required=np.array(list(_fallbacks(source, target, known.target)), np.int32),
        carriers=np.array(list(find_carriers(source, target)), np.int32),
        allowed=_ids(allowed),
        questioning=np.array(paraphrases.questioning(), np.int32),
        affixes=np.array([affix[:2] for affix in affixes if source.negators[affix[0]]], np.int32),
        paraphrases=np.array(list(paraphrases.rows()), np.int32),
        unseen=pack_words(unseen_negators(known.words, source_lang, target_lang)),
        negators=_ids(target.negators),
        bound=_ids(bound & ~target.negators),
    )


def _ids(flags: Array) -> Array:
    return np.flatnonzero(flags).astype(np.int32)


def _is_negated(found: Evidence, share: float, count: int) -> Array:
    return (found.negated >= count) & (found.negated >= share * found.seen)


def _is_often_linked(found: Evidence) -> Array:
    return (found.linked > 0) & (found.linked >= _OFTEN_LINKED * found.seen)


def _may_negate(found: Evidence) -> Array:
    return _is_often_linked(found) & _is_negated(found, _OFTEN_NEGATED, 1)


def _negates(found: Evidence, links: Array) -> Array:
    """Less is asked of a frequent word, since the other side's rarer negators are not known yet."""
    rare = _is_negated(found, _MOSTLY_NEGATED, _MIN_COUNT) & (links >= _HALF_LINKED * found.seen)
    is_frequent = links >= np.maximum(_FREQUENT, _OFTEN_LINKED * found.seen)
    return rare | is_frequent & _is_negated(found, _HALF_NEGATED, _MIN_COUNT)


def _remove_concord(side: Side, other: Side) -> Array:
    """Takes out the negators that mostly just accompany another, as French "ne" does "pas"."""
    before, theirs = side.negators.copy(), np.maximum(other.negations(), 1)
    running = np.flatnonzero(side.negators[side.words])
    seen, linked = side.count(running), side.count(side.linked_to(other, other.negators))
    while True:
        surplus = side.count(running[(side.negations() > theirs)[side.sentences[running]]])
        words = _ids(side.negators & (surplus >= _MIN_COUNT) & (surplus >= _MIN_CONCORD * seen))
        if not words.size:
            return before & ~side.negators
        # The "don" of "don 't" goes before any seed. Of two seeds, that with fewer links goes.
        weakness = np.where(side.seeds, -linked, surplus)[words] / seen[words]
        side.negators[words[np.argmax(weakness)]] = False


def _affixes(known: Vocabulary, seeds: Array, negated: Array) -> Iterator[tuple[int, int, Array]]:
    """Each seed that negates at some place in a word, that place, and the words that have it."""
    for seed in _ids(seeds).tolist():
        affix, words = known.words[seed], defaultdict(list)
        for number, word in enumerate(known.words):
            if found := find_affix(word, affix):
                words[found[1]].append(number)
        for place, own in words.items():
            if negated[own].sum() >= max(_MIN_AFFIX_WORDS, _MIN_AFFIX_SHARE * len(own)):
                yield seed, place, np.array(own)


def _fallbacks(source: Side, target: Side, known: Vocabulary) -> Iterator[tuple[int, int, int]]:
    """Each negator, its usual one in the target, and any other word that it mostly gives."""
    negators = _ids(target.negators).tolist()
    # A clitic such as 't cannot stand alone.
    free = [word for word in negators if known.words[word].isalpha()] or negators
    chosen = source.negators[source.words[source.links]]
    links: dict[int, Counter[int]] = defaultdict(Counter)
    pairs = source.words[source.links[chosen]], target.words[target.links[chosen]]
    for word, translation in zip(*(column.tolist() for column in pairs), strict=True):
        links[word][translation] += 1
    seen = source.count(source.negators[source.words])
    for word in _ids(source.negators).tolist():
        usual = (each for each, count in links[word].most_common() if 2 * count > seen[word])
        other = next((each for each in usual if not target.negators[each]), ANY)
        yield word, max(free, key=links[word].__getitem__), other
