"""Learns from the target text how words are capitalised, and restores that in a translation."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path

import regex

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.storage import ArrayFormat, Folder
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.marks import straighten, visible
from fairseq_detg.text.pieces import Piece
from fairseq_detg.text.vocabulary import pack_words, unpack_words

CASING_FILE = "casing.bin"
# Stands in a line for text that must not change. A letter, so that it is spaced as a word is.
PLACEHOLDER = "ǂ"

_FORMAT = ArrayFormat("casing", 2)  # version 1 has no initials and no abbreviations
_WORD = regex.compile(rf"({PLACEHOLDER}|\p{{Cased}}(?:[.-]?[\p{{Cased}}\p{{M}}0-9])*)")
_LINE_START = ". "
_SENTENCE_END = regex.compile(r"(?<!\.)(?:\.|[!?]+)[\"')\]]* [^\w,;:]*$")
_MIN_GAP_COUNT = 5
_MIN_EXCEPTION_COUNT = 2
_PAIR_GAPS = (" ", "'")
_PAIR_GAP = regex.compile("([ '])")
_DOTTED_CAPITAL = "İ"


@dataclass(frozen=True)
class Casing:
    """A gap is all that stands between two words that have case."""

    forms: list[str]  # the usual form of each word, unless that is lower case
    pairs: list[str]  # of words whose usual form together is another: "New York"
    opening_gaps: list[str]  # after which even a lower-case word gets a capital
    inner_gaps: list[str]  # those that only look as if they ended a sentence
    initials: list[str] = field(default_factory=list)  # unusual ones: Turkish İ, Dutch IJ
    abbreviations: list[str] = field(default_factory=list)  # whose full stop ends no sentence

    @classmethod
    def learn(cls, lines: Iterable[str], case: LetterCase) -> "Casing":
        seen: Counter[tuple[str, str]] = Counter()
        pairs: Counter[str] = Counter()
        stops: Counter[tuple[str, str]] = Counter()
        for line in lines:
            parts = _split(straighten(visible(line)))
            gaps, words = parts[::2], parts[1::2]
            seen.update(zip(gaps, words, strict=False))
            pairs.update(
                words[k - 1] + gaps[k] + words[k]
                for k in range(1, len(words))
                if gaps[k] in _PAIR_GAPS and (gaps[k - 1] == " " or not words[k - 1].istitle())
            )
            if ". " in line:
                stops.update(
                    (words[k - 1], words[k]) for k in range(1, len(words)) if gaps[k] == ". "
                )
        inside: Counter[str] = Counter()
        for (gap, word), count in seen.items():
            # At the start of a sentence, only capitals further in say something about the word.
            if not _ends_sentence(gap) or not _may_be_capitalized(word):
                inside[word] += count
        usual = _most_frequent_forms(inside, case)
        repeated = Counter({pair: n for pair, n in pairs.items() if n >= _MIN_EXCEPTION_COUNT})
        exceptions = [
            form
            for key, form in _most_frequent_forms(repeated, case).items()
            if form != "".join(usual.get(part, part) for part in _PAIR_GAP.split(key))
        ]
        forms = [form for key, form in usual.items() if form != key]
        initials = [*[_DOTTED_CAPITAL] * case.dotless, *_double_initials(seen, usual, case)]
        return cls(
            forms,
            exceptions,
            *_surprising_gaps(seen, usual, case),
            initials,
            _abbreviations(stops, usual, case),
        )

    def save(self, folder: Path) -> None:
        arrays = {each.name: pack_words(getattr(self, each.name)) for each in fields(self)}
        _FORMAT.save(folder / CASING_FILE, arrays)

    @classmethod
    def load(cls, folder: Folder) -> "Casing":
        arrays = _FORMAT.load(folder / CASING_FILE)
        return cls(*(unpack_words(arrays[f.name]) for f in fields(cls) if f.name in arrays))

    @cached_property
    def case(self) -> LetterCase:
        return LetterCase(_DOTTED_CAPITAL in self.initials)

    def restore(
        self, pieces: Sequence[Piece], kept: Iterable[tuple[str, bool]] = ()
    ) -> list[Piece]:
        """`kept` has the text for each placeholder, and whether it may get a capital."""
        spaced = [" " * len(gap) + text for gap, text in pieces]
        ends, restored = list(accumulate(map(len, spaced))), list(pieces)
        changes = list(self._changes(straighten("".join(spaced)), iter(kept)))
        # From the right, since a form may have another length than its word.
        for start, word, form in reversed(changes):
            end = start + len(word)
            for k in range(bisect_right(ends, start), bisect_left(ends, end) + 1):
                first = ends[k] - len(pieces[k].text)
                low, high = max(start, first), min(end, ends[k])
                whole = form if low == start else ""
                part = form[low - start : high - start] if len(form) == len(word) else whole
                gap, text = restored[k]
                restored[k] = Piece(gap, text[: low - first] + part + text[high - first :])
        return restored

    def _changes(
        self, line: str, kept: Iterator[tuple[str, bool]]
    ) -> Iterator[tuple[int, str, str]]:
        """Each word that gets another form, with its place and that form."""
        parts = _split(line)
        gaps, words = parts[::2], parts[1::2]
        forms = list(map(self._forms.get, words, words))
        for k in range(1, len(words)):
            if gaps[k] in _PAIR_GAPS and (
                pair := self._forms.get(words[k - 1] + gaps[k] + words[k])
            ):
                forms[k - 1 : k + 1] = pair.split(gaps[k])
        starts = list(accumulate(map(len, parts), initial=-len(_LINE_START)))[1::2]
        for k, opens in enumerate(map(self._opens, gaps[:-1])):
            word, form = words[k], forms[k]
            if form is word and not opens and word != PLACEHOLDER:
                continue
            form, is_free = next(kept) if word == PLACEHOLDER else (form, True)
            opens = opens and not (k and self._is_abbreviation(words[k - 1], gaps[k]))
            if opens and is_free and form.split(" ")[0].islower():
                form = self._capitalized(form)
            if form != word:
                yield starts[k], word, form

    def _is_abbreviation(self, word: str, gap: str) -> bool:
        return "." in word or (gap == ". " and word in self.abbreviations)

    def _capitalized(self, word: str) -> str:
        double = word[:2].upper()
        return double + word[2:] if double in self.initials else self.case.capitalize(word)

    @cached_property
    def _forms(self) -> dict[str, str]:
        forms = [*self.forms, *self.pairs]
        return dict(zip(self.case.lower("\n".join(forms)).split("\n"), forms, strict=False))

    @cached_property
    def _gaps(self) -> dict[str, bool]:
        gaps = dict.fromkeys(self.opening_gaps, True) | dict.fromkeys(self.inner_gaps, False)
        # Version 1 kept guillemets as they were.
        return {straighten(gap): opens for gap, opens in gaps.items()} | gaps

    @cached_property
    def _opens(self) -> Callable[[str], bool]:
        return lru_cache(CACHED_WORDS)(self._opens_sentence)

    def _opens_sentence(self, gap: str) -> bool:
        # Text that has no capitals at the start of a line has none after a rarer gap either.
        return self._gaps.get(gap, _ends_sentence(gap) and self._gaps.get(_LINE_START, True))


NO_CASING = Casing([], [], [], [_LINE_START])


def _split(line: str) -> list[str]:
    """Gaps and words in turn. A line starts as any other sentence does."""
    return _WORD.split(_LINE_START + line)


def _ends_sentence(gap: str) -> bool:
    return gap != " " and bool(_SENTENCE_END.search(gap))


def _may_be_capitalized(word: str) -> bool:
    """Whether its capitals are those that the start of a sentence would give it anyway."""
    rest = word[2:] if word[0].isupper() and word[2:].islower() else word[1:]
    return rest == rest.lower()


def _most_frequent_forms(counts: Counter[str], case: LetterCase) -> dict[str, str]:
    return {case.lower(form): form for form, _ in reversed(counts.most_common())}


def _is_small(word: str, usual: Mapping[str, str], case: LetterCase) -> bool:
    """Whether it has no capital inside a sentence."""
    key = case.lower(word)
    return usual.get(key, key).islower()


def _double_initials(
    seen: Counter[tuple[str, str]], usual: Mapping[str, str], case: LetterCase
) -> list[str]:
    """Two letters that become capitals together at the start of a sentence."""
    starts: Counter[str] = Counter()
    for (gap, word), count in seen.items():
        if word[0].isupper() and word[2:].islower() and _ends_sentence(gap):
            starts[word[:2]] += count * _is_small(word, usual, case)
    return [
        start
        for start, count in starts.items()
        if start.isalpha() and count >= _MIN_EXCEPTION_COUNT and count > starts[start.title()]
    ]


def _abbreviations(
    stops: Counter[tuple[str, str]], usual: Mapping[str, str], case: LetterCase
) -> list[str]:
    """`stops` counts the words on either side of a full stop."""
    lead: Counter[str] = Counter()
    for (word, following), count in stops.items():
        if _is_small(following, usual, case):
            lead[case.lower(word)] += count if following.islower() else -count
    return [word for word, count in lead.items() if count >= _MIN_EXCEPTION_COUNT]


def _surprising_gaps(
    seen: Counter[tuple[str, str]], usual: Mapping[str, str], case: LetterCase
) -> tuple[list[str], list[str]]:
    totals: Counter[str] = Counter()
    capitals: Counter[str] = Counter()
    for (gap, word), count in seen.items():
        if _is_small(word, usual, case):
            totals[gap] += count
            capitals[gap] += count * word[0].isupper()
    known = [gap for gap in totals if totals[gap] >= _MIN_GAP_COUNT]
    opening = {gap: 2 * capitals[gap] > totals[gap] for gap in known}
    return (
        [gap for gap in known if opening[gap] and not _ends_sentence(gap)],
        [gap for gap in known if not opening[gap] and _ends_sentence(gap)],
    )
