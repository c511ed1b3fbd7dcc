"""A lexicon of characters and stems, from the translations of the words that they are in."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import nlargest

from fairseq_detg.text.unknown.spelling import meaningful_parts
from fairseq_detg.text.unknown.votes import Votes
from fairseq_detg.training.unknown.linked_words import LinkedWord

_CHOICES = 4


def learn_lexicon(words: Iterable[LinkedWord]) -> Votes:
    """Each word counts once however frequent it is, as unknown words are like the rare ones."""
    totals: Counter[str] = Counter()
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for word in words:
        parts = meaningful_parts(word.text)
        totals.update(parts)
        for translation, share in word.translations.items():
            # A guess must not make up a number or a punctuation mark.
            if translation[0].isalpha() and not any(map(str.isdigit, translation)):
                for part in parts:
                    table[part][translation] = table[part].get(translation, 0) + share
    return Votes.of(
        {
            part: {t: row[t] / (totals[part] + 1) for t in nlargest(_CHOICES, row, row.__getitem__)}
            for part, row in table.items()
        }
    )
