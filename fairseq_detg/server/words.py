"""A text's translation word by word, as the page shows it."""

from dataclasses import dataclass
from itertools import repeat

from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.decoder.translation import Translation
from fairseq_detg.documents.inline import text
from fairseq_detg.documents.job import Job
from fairseq_detg.documents.prose import LINE_BREAK
from fairseq_detg.documents.sentences import Marker
from fairseq_detg.explain.explanation import Explanation, describe
from fairseq_detg.text.casing import PLACEHOLDER
from fairseq_detg.text.pieces import Piece
from fairseq_detg.translator import Translator

_ALTERNATIVES = 6


@dataclass(frozen=True)
class Rule:
    kind: str
    source: str
    target: str


@dataclass(frozen=True)
class Word:
    before: str  # the spaces, tags and layout since the last word
    text: str
    source: list[str]  # the words that it translates
    rules: list[Rule]
    doubts: list[str]
    alternatives: list[str]  # other translations of its source words
    group: int  # the words of a sentence with the same number are replaced together


@dataclass(frozen=True)
class Sentence:
    source: str
    text: str
    confidence: float | None
    correction: int | None  # the number of the correction that gave it
    words: list[Word]
    after: str  # what follows the last word
    line: int


def explain_text(translator: Translator, source: str) -> list[Sentence]:
    decoder, job = translator.decoder, Job(translator, "the text")
    lines = job.split([Marker([text(line)]) for line in LINE_BREAK.split(source)[::2]])
    numbered = [(number, sentence) for number, own in enumerate(lines) for sentence in own]
    trees = translator.reader("the text").trees([sentence for _, sentence in numbered])
    found = []
    for (number, sentence), tree in zip(numbered, trees, strict=True):
        (prepared,) = decoder.prepare([tree])
        lists = decoder.search(prepared, trace=True)
        best = decoder.finished(prepared, lists, trace=True)[0]
        finished = translator.finish(best)
        words, after = _words(
            translator, prepared, best, describe(translator, prepared, lists), finished
        )
        correction = best.correction.number if best.correction else None
        found.append(
            Sentence(sentence, finished, best.confidence, correction, words, after, number)
        )
    return found


def _words(
    translator: Translator, sentence: Prepared, best: Translation, why: Explanation, finished: str
) -> tuple[list[Word], str]:
    pieces, sources = translator.postprocessor.linked_pieces(best)
    # Search may have joined or split the input's words.
    searched: dict[int, list[int]] = {}
    for at, origins in enumerate(sentence.source.origins):
        for position in origins:
            searched.setdefault(position, []).append(at)
    choices = translator.decoder.word_choices(sentence)
    words: list[Word] = []
    markup = best.given.markup
    done = 0
    has_own_layout = best.correction and best.correction.has_layout
    skipped = len(markup.prefix) if markup and not has_own_layout else 0
    for index, (piece, linked) in enumerate(zip(pieces, sources, strict=True)):
        start = finished.index(piece.text, max(done, skipped))
        own = sorted({at for position in linked for at in searched[position]})
        rules = [why.rules[number] for number in sorted({why.words[at].word_rule for at in own})]
        doubts = (d.reason for d in best.doubts if not set(d.positions).isdisjoint(linked))
        goes_on = index > 0 and bool(linked) and linked == sources[index - 1]
        offered = dict.fromkeys(
            _written(translator, each) for at in own for each in _distinct_first(choices[at])
        )
        is_word = any(map(str.isalpha, piece.text))
        others = [each for each in offered if is_word and each.lower() != piece.text.lower()]
        words.append(
            Word(
                before=finished[done:start],
                text=piece.text,
                source=[best.given.words[position] for position in linked],
                rules=[Rule(rule.kind, rule.source, rule.target) for rule in rules],
                doubts=list(dict.fromkeys(doubts)),
                alternatives=others[:_ALTERNATIVES],
                group=words[-1].group if goes_on else index,
            )
        )
        done = start + len(piece.text)
    return words, finished[done:]


def _distinct_first(choices: list[list[str]]) -> list[list[str]]:
    """Otherwise "see", "to see" and "see the" leave no room for "watch"."""
    return sorted(choices, key=lambda own: any(set(other) < set(own) for other in choices))


def _written(translator: Translator, words: list[str]) -> str:
    """With the capitals that they have inside a sentence."""
    pieces = [Piece("", "a"), Piece(" ", translator.postprocessor.detokenize(words))]
    return translator.postprocessor.casing.restore(pieces, repeat((PLACEHOLDER, False)))[1].text
