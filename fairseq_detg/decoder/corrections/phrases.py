"""The words and phrases of corrections: how they are stored, and what they offer to search."""

import json
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from math import exp

from fairseq_detg import _core
from fairseq_detg.decoder.corrections.keys import BAN, LINK, PHRASE, SourceKeys
from fairseq_detg.decoder.corrections.recent import RecentWords
from fairseq_detg.decoder.corrections.store import Reader
from fairseq_detg.decoder.hints import Hints
from fairseq_detg.decoder.target_text import TargetText
from fairseq_detg.text.constraints.source import Source
from fairseq_detg.text.links import Link
from fairseq_detg.text.vocabulary import Vocabularies

_MAX_SOURCE_WORDS, _MAX_TARGET_WORDS = 5, 7
_LATEST = 24  # occurrences of a phrase that count
# A correction counts most while its text is being worked on, but never less than the floor.
_FLOOR, _FADING = 0.3, 200
_EARLIER_SHARE = 0.85  # of the next occurrence's weight, so that the latest one prevails
# What the corrections of a phrase stand against grows with the count of its rarest word.
_PRIOR, _PRIOR_POWER = 0.1, 0.35
# An edit must outweigh the usual translation, and a word that the n-grams hardly know.
_EDIT_BONUS, _RARE_WORD_BONUS, _RARE_COUNT = 12, 10, 3


def phrase_entries(
    keys: SourceKeys, target: Sequence[str], links: Sequence[Link], edited: Container[int]
) -> Iterator[tuple[str, str]]:
    """Every link, and every consistent phrase.

    `target` has capitals only where they must stay. `edited` has the words that the user chose.
    """
    by_source, by_target = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for position, at in links:
        by_source[position].append(at)
        by_target[at].append(position)
        yield LINK + keys.words[position], target[at]
    for first in list(by_source):
        covered: list[int] = []
        for last, key in keys.spans_from(first):
            covered += by_source[last]
            span = range(min(covered), max(covered) + 1)
            if last - first >= _MAX_SOURCE_WORDS or len(span) > _MAX_TARGET_WORDS:
                break
            if by_source[last] and all(first <= k <= last for at in span for k in by_target[at]):
                # Links count characters, as a later system may cut the words otherwise.
                starts = keys.starts(first, last)
                offsets = [[starts[k - first] for k in by_target[at]] for at in span]
                is_edit = all(at in edited for at in covered)
                yield PHRASE + key, json.dumps([target[span.start : span.stop], offsets, is_edit])


class HintFinder:
    def __init__(self, vocabularies: Vocabularies, text: TargetText) -> None:
        self._source, self._target, self._text = vocabularies.words, vocabularies.target, text
        self._recent = RecentWords(vocabularies.target, text)

    def __call__(self, reader: Reader, source: Source, bans_words: bool) -> Hints:
        """With `bans_words`, the rarest word of each banned phrase is banned by itself too."""
        keys, hints = (
            SourceKeys(source, self._source.letter_case),
            Hints(len(self._target), self._recent(reader)),
        )
        numbers = map(self._source.nearest_id, source.tree.words)
        counts = [int(self._source.counts[number]) if number >= 0 else 0 for number in numbers]
        for first, word in enumerate(keys.words):
            for target, strength in _strengths(reader, LINK + word, counts[first]).items():
                hints.links.append(_core.LearntLink(first, self._ids([target], hints)[0], strength))
            for last, key in keys.spans_from(first):
                if last - first == _core.MAX_PHRASE_WORDS or not reader.starts_a_key(PHRASE + key):
                    break
                strengths = _strengths(reader, PHRASE + key, min(counts[first : last + 1]))
                self._add_phrases(hints, first, keys.starts(first, last), strengths)
            for last, key in keys.spans_from(first):
                if not reader.starts_a_key(BAN + key):
                    break
                for number, target in reader.find(BAN + key):
                    ids = self._ids(self._text.tokenizer(target), hints)
                    hints.ban(number, first, last, target, ids)
                    if bans_words:
                        hints.ban(number, first, last, target, [max(ids)])
        return hints

    def _add_phrases(
        self, hints: Hints, first: int, starts: list[int], strengths: dict[str, float]
    ) -> None:
        merged: dict[tuple[int, ...], tuple[list[int], float]] = {}
        insisted = None
        for value, strength in strengths.items():
            words, offsets, is_edit = json.loads(value)
            ids = tuple(self._ids(words, hints))
            masks = [
                {1 << sum(start <= at for start in starts[1:]) for at in own} for own in offsets
            ]
            insisted = ids if is_edit and not merged else insisted  # only the newest counts
            links, earlier = merged.get(ids, ([*map(sum, masks)], 0))
            merged[ids] = links, earlier + strength
            for word, number in zip(words, ids, strict=True):
                if word != self._text.case.lower(word):
                    hints.spellings.setdefault((first, first + len(starts), number), word)
        for ids, (links, strength) in merged.items():
            known = self._target.counts
            rare = sum(number >= len(known) or known[number] < _RARE_COUNT for number in ids)
            insistence = _EDIT_BONUS + _RARE_WORD_BONUS * rare if ids == insisted else 0
            last = first + len(starts) - 1
            hints.phrases.append(_core.LearntPhrase(first, last, ids, links, strength, insistence))

    def _ids(self, words: Sequence[str], hints: Hints) -> list[int]:
        ids = self._target.ids
        return [ids[w] if w in ids else hints.new_id(w) for w in self._text.lower(words)]


def _strengths(reader: Reader, key: str, count: int) -> dict[str, float]:
    """Each value's share of the key's occurrences, the newest first.

    `count` is that in the training text."""
    weights: dict[str, float] = defaultdict(float)
    for rank, (number, value) in enumerate(reader.find(key, _LATEST)):
        freshness = _FLOOR + (1 - _FLOOR) * exp((number - reader.newest) / _FADING)
        weights[value] += freshness * _EARLIER_SHARE**rank
    total = sum(weights.values()) + _PRIOR * (1 + count) ** _PRIOR_POWER
    return {value: weight / total for value, weight in weights.items()}
