"""Learns spaces and written forms, by matching the training words to the raw lines."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import regex
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from fairseq_detg.storage import DoubleArray
from fairseq_detg.text.gaps import Context, contexts, quote_roles
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.marks import mark_kind, opening_quotes, straighten, unescape
from fairseq_detg.text.pieces import Piece
from fairseq_detg.text.spacing import (
    APOSTROPHE,
    FIXED_SPACE,
    USUAL_LOG_ODDS,
    Spacing,
    nesting,
    quote_key,
)
from fairseq_detg.training.corpus.written import WrittenPair

_PENALTY = 1.0  # on the squares of the weights
_ITERATIONS = 100
_MIN_FEATURE_COUNT = 2
_MIN_WEIGHT = 0.02
_MIN_TOUCHING_SHARE = 0.02  # of the punctuation, in text that is not tokenised
_SPACE = regex.compile(r"\s*")
_INVISIBLE = regex.compile(r"[\p{Bidi_Control}\xad\u200b\u2060\ufeff]")
_INNER_APOSTROPHE = regex.compile(r"(?<=\w)'|'(?=\w)")


def learn_spacing(pairs: Iterable[WrittenPair], case: LetterCase) -> Spacing:
    gaps: Counter[tuple[Context, str]] = Counter()
    forms = _FormCounts()
    for pair in pairs:
        if pieces := match_words(pair.words, pair.line, case):
            roles = quote_roles(pair.words, pair.source)
            found = contexts(pair.words, roles, pair.source, pair.links)
            gaps.update(zip(found, (piece.gap[:1] for piece in pieces[1:]), strict=True))
            forms.add(pair.words, pieces)
    if _is_tokenized(gaps):
        return Spacing(forms={w: unescape(w) for w in forms.words() if unescape(w) != w})
    spaces = {(context, gap): count for (context, gap), count in gaps.items() if gap}
    others: Counter[str] = Counter()
    for (_, gap), count in spaces.items():
        others[gap] += count * (unicodedata.category(gap) == "Zs" and gap != " ")
    fixed = max(+others, key=others.__getitem__, default=None)
    spaced = _fit(
        (context, bool(gap), count, context.is_usually_spaced())
        for (context, gap), count in gaps.items()
    )
    if not fixed:
        return Spacing(spaced, {}, forms.usual())
    rows = ((context, others[gap] > 0, count, False) for (context, gap), count in spaces.items())
    return Spacing(spaced, _fit(rows), forms.usual() | {FIXED_SPACE: fixed})


def match_words(words: Sequence[str], line: str, case: LetterCase) -> list[Piece]:
    """Each word as the line has it, but in lower case. None at all if they are not its words."""
    written = case.lower(unicodedata.normalize("NFC", _INVISIBLE.sub("", line)))
    plain, pieces, done = straighten(written), [], 0
    for word in words:
        start = done
        while plain[start : start + 1].isspace():
            start += 1
        if plain.startswith(word, start):
            end = start + len(word)
        elif plain.startswith(
            other := straighten(unicodedata.normalize("NFC", unescape(word))), start
        ):
            end = start + len(other)
        elif (kind := mark_kind(other)) and kind == mark_kind(plain[start : start + 1]):
            end = start + 1  # as when Moses's scripts have made "..." of "…"
        else:
            return []
        pieces.append(Piece(written[done:start], written[start:end]))
        done = end
    return pieces


def _is_tokenized(gaps: Mapping[tuple[Context, str], int]) -> bool:
    """Such text says nothing of spaces, so those that most languages have are the best guess."""
    marks = [
        (gap, count) for (context, gap), count in gaps.items() if not context.is_usually_spaced()
    ]
    touching = sum(count for gap, count in marks if not gap)
    return touching <= _MIN_TOUCHING_SHARE * sum(count for _, count in marks)


class _FormCounts:
    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        # By the key of a closing quotation mark, and the form of the mark that opened.
        self._partners: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._openers: dict[str, str] = {}  # the key of the opening mark for that of a closing one

    def add(self, words: Sequence[str], pieces: Sequence[Piece]) -> None:
        gaps, texts = zip(*pieces, strict=True)
        roles = opening_quotes(texts, gaps)
        opened: dict[str, str] = {}
        for k, is_nested in nesting(words, roles):
            key, opener = (quote_key(words[k], opens, is_nested) for opens in (roles[k], True))
            self._counts[key][texts[k]] += 1
            if roles[k]:
                opened[key] = texts[k]
            elif opener in opened:
                self._openers[key] = opener
                self._partners[key, opened.pop(opener)][texts[k]] += 1
        for k, (word, text) in enumerate(zip(words, texts, strict=True)):
            if not word.isalnum() and k not in roles:
                self._counts[word][text] += 1
                if found := _INNER_APOSTROPHE.search(straighten(text)):
                    self._counts[APOSTROPHE][text[found.start()]] += 1

    def words(self) -> Iterator[str]:
        return iter(self._counts)

    def usual(self) -> dict[str, str]:
        """A corpus may mix styles, so a quotation closes in the style in which it opens."""
        usual = {key: counts.most_common(1)[0][0] for key, counts in self._counts.items()}
        for key, opener in self._openers.items():
            if partners := self._partners.get((key, usual[opener])):
                usual[key] = partners.most_common(1)[0][0]
        apostrophe = usual.get(APOSTROPHE, "'")
        return {
            key: form
            for key, form in usual.items()
            if " " in key or self._is_exception(key, form, key.replace("'", apostrophe))
        }

    def _is_exception(self, word: str, form: str, regular: str) -> bool:
        """Uzbek has two apostrophes, but one stray curly one must not stick to an English word."""
        if straighten(form) != word:
            return form != regular
        counts = self._counts[word]
        return counts[form] >= 2 * (counts[regular] + _MIN_FEATURE_COUNT)


def _fit(rows: Iterable[tuple[Context, bool, int, bool]]) -> dict[str, float]:
    """Each row has a context, an answer, how often they occur, and the answer to presume."""
    found, answers, counts, presumed = zip(*rows, strict=True)
    ids: dict[str, int] = {}
    columns = np.array([[ids.setdefault(f, len(ids)) for f in each.features()] for each in found])
    count, answer = np.array(counts, float), np.array(answers, float)
    offset = np.where(presumed, USUAL_LOG_ODDS, -USUAL_LOG_ODDS)
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    matrix = sparse.csr_array((np.ones(columns.size), columns.ravel(), starts))
    frequency = matrix.T @ count
    kept = np.flatnonzero(frequency >= _MIN_FEATURE_COUNT)
    # Scaling by frequency lets the weights of rare features converge as fast as the others.
    scale = (_PENALTY + frequency[kept]) ** -0.25
    matrix = matrix[:, kept]

    def loss(scaled: DoubleArray) -> tuple[float, DoubleArray]:
        weights = scale * scaled
        odds = offset + matrix @ weights
        value = count @ (np.logaddexp(0, odds) - answer * odds) + _PENALTY / 2 * weights @ weights
        return value, scale * (matrix.T @ (count * (expit(odds) - answer)) + _PENALTY * weights)

    options = {"maxiter": _ITERATIONS}
    best = minimize(loss, np.zeros(len(kept)), jac=True, method="L-BFGS-B", options=options)
    names = list(ids)
    weights = zip(kept.tolist(), (scale * best.x).tolist(), strict=True)
    return {names[k]: weight for k, weight in weights if abs(weight) >= _MIN_WEIGHT}
