"""Learns from the target text how words are capitalised, and restores that in a translation."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import regex

from fairseq_detg.storage import ArrayFormat, Folder
from fairseq_detg.text.scripts import clean
from fairseq_detg.text.vocabulary import pack_words, unpack_words

CASING_FILE = "casing.bin"
# Stands in a line for text that must not change. A letter, so that it is spaced as a word is.
PLACEHOLDER = "ǂ"

_FORMAT = ArrayFormat("casing", 1)
_WORD = regex.compile(rf"({PLACEHOLDER}|\p{{Cased}}(?:[.-]?[\p{{Cased}}\p{{M}}0-9])*)")
_LINE_START = ". "
_SENTENCE_END = regex.compile(r"(?<!\.)(?:\.|[!?]+)[\"')\]]* [^\w,;:]*$")
_MIN_GAP_COUNT = 5


@dataclass(frozen=True)
class Casing:
    """A gap is all that stands between two words that have case."""

    forms: list[str]  # the usual form of each word, unless that is lower case
    pairs: list[str]  # of words whose usual form together is another: "New York"
    opening_gaps: list[str]  # after which even a lower-case word gets a capital
    inner_gaps: list[str]  # those that only look as if they ended a sentence

    @classmethod
    def learn(cls, lines: Iterable[str]) -> "Casing":
        seen: Counter[tuple[str, str]] = Counter()
        pairs: Counter[str] = Counter()
        for line in lines:
            parts = _split(clean(line.replace("’", "'").replace("“", '"').replace("”", '"')))
            gaps, words = parts[::2], parts[1::2]
            seen.update(zip(gaps, words, strict=False))
            pairs.update(
                f"{words[k - 1]} {words[k]}"
                for k in range(1, len(words))
                if gaps[k] == " " and (gaps[k - 1] == " " or not words[k - 1].istitle())
            )
        inside: Counter[str] = Counter()
        for (gap, word), count in seen.items():
            # At the start of a sentence, only capitals further in say something about the word.
            if not _ends_sentence(gap) or word[1:] != word[1:].lower():
                inside[word] += count
        usual = _most_frequent_forms(inside)
        exceptions = [
            form
            for key, form in _most_frequent_forms(pairs).items()
            if pairs[form] > 1 and form != " ".join(usual.get(w, w) for w in key.split(" "))
        ]
        forms = [form for key, form in usual.items() if form != key]
        return cls(forms, exceptions, *_surprising_gaps(seen, usual))

    def save(self, folder: Path) -> None:
        arrays = {field.name: pack_words(getattr(self, field.name)) for field in fields(self)}
        _FORMAT.save(folder / CASING_FILE, arrays)

    @classmethod
    def load(cls, folder: Folder) -> "Casing":
        arrays = _FORMAT.load(folder / CASING_FILE)
        return cls(*(unpack_words(arrays[field.name]) for field in fields(cls)))

    def restore(self, line: str, kept: Iterable[tuple[str, bool]] = ()) -> str:
        """`kept` has the text for each placeholder, and whether it may get a capital."""
        parts, remaining = _split(line), iter(kept)
        gaps, words = parts[::2], parts[1::2]
        forms = [self._forms.get(word, word) for word in words]
        for k in range(1, len(words)):
            if gaps[k] == " " and (pair := self._forms.get(f"{words[k - 1]} {words[k]}")):
                forms[k - 1 : k + 1] = pair.split(" ")
        for k, form in enumerate(forms):
            form, is_free = next(remaining) if words[k] == PLACEHOLDER else (form, True)
            after_abbreviation = k > 0 and "." in words[k - 1]
            opens = self._opens(gaps[k]) and not after_abbreviation
            if opens and is_free and form.split(" ")[0].islower():
                form = form[0].title() + form[1:]
            parts[2 * k + 1] = form
        return "".join(parts).removeprefix(_LINE_START)

    @cached_property
    def _forms(self) -> dict[str, str]:
        return {form.lower(): form for form in (*self.forms, *self.pairs)}

    @cached_property
    def _gaps(self) -> dict[str, bool]:
        return dict.fromkeys(self.opening_gaps, True) | dict.fromkeys(self.inner_gaps, False)

    def _opens(self, gap: str) -> bool:
        # Text that has no capitals at the start of a line has none after a rarer gap either.
        return self._gaps.get(gap, _ends_sentence(gap) and self._gaps.get(_LINE_START, True))


NO_CASING = Casing([], [], [], [_LINE_START])


def _split(line: str) -> list[str]:
    """Gaps and words in turn. A line starts as any other sentence does."""
    return _WORD.split(_LINE_START + line)


def _ends_sentence(gap: str) -> bool:
    return gap != " " and bool(_SENTENCE_END.search(gap))


def _most_frequent_forms(counts: Counter[str]) -> dict[str, str]:
    return {form.lower(): form for form, _ in reversed(counts.most_common())}


def _surprising_gaps(
    seen: Counter[tuple[str, str]], usual: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    totals: Counter[str] = Counter()
    capitals: Counter[str] = Counter()
    for (gap, word), count in seen.items():
        if usual.get(word.lower(), word.lower()).islower():
            totals[gap] += count
            capitals[gap] += count * word[0].isupper()
    known = [gap for gap in totals if totals[gap] >= _MIN_GAP_COUNT]
    opening = {gap: 2 * capitals[gap] > totals[gap] for gap in known}
    return (
        [gap for gap in known if opening[gap] and not _ends_sentence(gap)],
        [gap for gap in known if not opening[gap] and _ends_sentence(gap)],
    )
