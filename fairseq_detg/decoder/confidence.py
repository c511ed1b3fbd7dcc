"""How far a translation can be trusted, and which of its words are in doubt."""

from collections.abc import Iterator
from math import log, log1p

from fairseq_detg.decoder.sentence_encoder import CONTENT_TAGS, Prepared
from fairseq_detg.decoder.translation import Doubt, Translation
from fairseq_detg.text.vocabulary import Vocabulary

CONSTANT = "(constant)"

_PRIOR_WORDS = 3  # so that a short translation's values count for less
_MIN_WORD_SCORE = log(0.01)  # of the prefix scorer
_MIN_CHOICE_GAIN = -1.5
_UNKNOWN_WORDS = {
    "copied": "a copied word",
    "transliterated": "a transliterated word",
    "guessed": "a guessed word",
    "split": "an unknown word that was split",
}


def signals(found: Translation, sentence: Prepared, known: Vocabulary) -> dict[str, float]:
    """What confidence is worked out from. The sentence must have words."""
    tree, ids = sentence.source.tree, sentence.core.words
    size, written, text = len(tree), max(1, len(found.words)), sentence.given.written()
    counts = (known.counts[ids] * (ids >= 0)).tolist()
    return {
        **{name: value / (written + _PRIOR_WORDS) for name, value in found.values.items()},
        CONSTANT: 1,
        "(length)": log(size),
        "(shortness)": 1 / size,
        "(characters)": len(text) / size,
        "(spaces)": text.count(" ") / len(text),
        "(unknown words)": len(found.unknown) / size,
        "(source counts)": sum(map(log1p, counts)) / size,
        "(constraints)": len(sentence.source.constraints) / size,
        "(punctuation)": tree.upos.count("PUNCT") / size,
        "(content words)": sum(map(tree.upos.count, CONTENT_TAGS)) / size,
        "(distinct words)": len(set(found.words)) / written,
        "(letters)": sum(map(len, found.words)) / written,
        "(links)": len(found.links) / size,
    }


def find_doubts(found: Translation) -> Iterator[Doubt]:
    """The translation must be traced, and renumbered as its input."""
    given = found.given
    targets: list[list[int]] = [[] for _ in given.words]
    for position, word in found.links:
        targets[position].append(word)

    def doubt(reason: str, positions: list[int]) -> Doubt:
        own = sorted(set(positions))
        words = sorted({word for position in own for word in targets[position]})
        return Doubt(reason, " ".join(given.words[position] for position in own), own, words)

    unknown = {word.position for word in found.unknown}
    for treatment, position in dict.fromkeys((w.treatment, w.position) for w in found.unknown):
        yield doubt(_UNKNOWN_WORDS[treatment], [position])
    for position, tag in enumerate(given.upos):
        if tag in CONTENT_TAGS and not targets[position] and position not in unknown:
            yield doubt("a dropped word", [position])
    for rule in found.rules:
        if (
            rule.kind in ("word", "phrase")
            and 0 < rule.count <= 1
            and unknown.isdisjoint(rule.positions)
        ):
            yield doubt("a rule seen once", rule.positions)
        elif rule.values.get("word_choice", 0) < _MIN_CHOICE_GAIN:
            yield doubt("models that disagree", rule.positions)
    for word, score in enumerate(found.word_scores):
        sources = [position for position, other in found.links if other == word]
        if score < _MIN_WORD_SCORE and sources and unknown.isdisjoint(sources):
            yield doubt("models that disagree", sources)
