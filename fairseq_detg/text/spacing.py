"""Puts a translation's words together with the corpus's own spaces and quotation marks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import compress, repeat
from pathlib import Path

import numpy as np

from fairseq_detg.limits import CACHED_WORDS
from fairseq_detg.storage import ArrayFormat, Folder
from fairseq_detg.text.gaps import NO_SOURCE, Context, WrittenSource, contexts, quote_roles
from fairseq_detg.text.links import Link
from fairseq_detg.text.pieces import Piece
from fairseq_detg.text.vocabulary import pack_words, unpack_words

SPACING_FILE = "spacing.bin"
USUAL_LOG_ODDS = 2.0  # for the gap that most languages would have, before the corpus has its say

# The keys of `Spacing.forms` that are no words. No word has a space in it.
APOSTROPHE = "the apostrophe"
FIXED_SPACE = "the fixed space"

_FORMAT = ArrayFormat("spacing", 1)
_piece = lru_cache(CACHED_WORDS)(Piece)  # finding one is quicker than making one


def quote_key(mark: str, opens: bool, is_nested: bool) -> str:
    return f"{'inner' if is_nested else 'outer'} {'opening' if opens else 'closing'} {mark}"


@dataclass(frozen=True)
class Spacing:
    """Two logistic regressions over the features of a gap, and a table of written forms."""

    spaced: dict[str, float] = field(default_factory=dict)  # whether there is a space
    fixed: dict[str, float] = field(default_factory=dict)  # whether that is, say, a no-break space
    forms: dict[str, str] = field(default_factory=dict)  # of words that the raw text has otherwise

    def save(self, folder: Path) -> None:
        arrays = {"words": pack_words(self.forms), "forms": pack_words(self.forms.values())}
        for name, weights in (("spaced", self.spaced), ("fixed", self.fixed)):
            arrays[f"{name}.features"] = pack_words(weights)
            arrays[f"{name}.weights"] = np.array(list(weights.values()), np.float32)
        _FORMAT.save(folder / SPACING_FILE, arrays)

    @classmethod
    def load(cls, folder: Folder) -> "Spacing":
        arrays = _FORMAT.load(folder / SPACING_FILE)
        spaced, fixed = (
            dict(
                zip(
                    unpack_words(arrays[f"{name}.features"]),
                    arrays[f"{name}.weights"].tolist(),
                    strict=True,
                )
            )
            for name in ("spaced", "fixed")
        )
        forms = zip(unpack_words(arrays["words"]), unpack_words(arrays["forms"]), strict=True)
        return cls(spaced, fixed, dict(forms))

    def __call__(
        self, words: Sequence[str], source: WrittenSource = NO_SOURCE, links: Iterable[Link] = ()
    ) -> list[Piece]:
        roles = quote_roles(words, source)
        gaps = ["", *map(self._gap, contexts(words, roles, source, links))]
        forms = [word if word.isalnum() else self.form(word) for word in words]
        for k, is_nested in nesting(words, roles):
            outer = self.forms.get(quote_key(words[k], roles[k], False), forms[k])
            forms[k] = self.forms.get(quote_key(words[k], roles[k], is_nested), outer)
        # Parsers make words of stray spaces, and such a word may be copied.
        for k in compress(range(len(forms)), map(str.isspace, forms)):
            gaps[k] = forms[k] = ""
        return list(map(_piece, gaps, forms))

    def form(self, word: str) -> str:
        if word.isalnum():
            return word
        return self.forms.get(word) or word.replace("'", self.forms.get(APOSTROPHE, "'"))

    @cached_property
    def _gap(self) -> Callable[[Context], str]:
        return lru_cache(CACHED_WORDS)(self._decide)

    def _decide(self, context: Context) -> str:
        features = context.features()
        usual = USUAL_LOG_ODDS if context.is_usually_spaced() else -USUAL_LOG_ODDS
        if usual + sum(map(self.spaced.get, features, repeat(0))) < 0:
            return ""
        is_fixed = sum(map(self.fixed.get, features, repeat(0))) > USUAL_LOG_ODDS
        return self.forms[FIXED_SPACE] if is_fixed else " "


def nesting(words: Sequence[str], roles: dict[int, bool]) -> Iterable[tuple[int, bool]]:
    """Each quotation mark's place, and whether it is inside a pair of its own kind."""
    depths: dict[str, int] = {}
    for k, opens in roles.items():
        depth = depths.get(words[k], 0)
        depths[words[k]] = depth + 1 if opens else max(depth - 1, 0)
        yield k, depth > (not opens)
