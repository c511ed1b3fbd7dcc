"""Learns corrections for one system, and applies them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from fairseq_detg.decoder.corrections.alignment import align_pair, edited_words, is_content
from fairseq_detg.decoder.corrections.keys import BAN, SourceKeys, text_key
from fairseq_detg.decoder.corrections.memory import Remembered, recall, sentence_entry
from fairseq_detg.decoder.corrections.phrases import HintFinder, phrase_entries
from fairseq_detg.decoder.corrections.store import Lesson, Store
from fairseq_detg.decoder.hints import Hints
from fairseq_detg.decoder.postprocessor import Postprocessor
from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.target_text import TargetText
from fairseq_detg.decoder.translation import AppliedRule, Correction, Translation
from fairseq_detg.text.constraints.source import Source
from fairseq_detg.text.links import Link
from fairseq_detg.text.markup_removal import without_tags
from fairseq_detg.text.pieces import Piece
from fairseq_detg.text.tokens import split_tokens, token_spans
from fairseq_detg.text.tree import ROOT
from fairseq_detg.text.vocabulary import Vocabularies

LinkScores = Callable[[Prepared], Iterable[tuple[int, int, float]]]

_SENTENCE_STARTS = frozenset(".!?:\"'(-—")


class Corrections:
    """Safe to share between threads."""

    def __init__(
        self, folder: SystemFolder, known: Vocabularies, text: TargetText, scores: LinkScores
    ) -> None:
        self.store = Store(folder.path)
        self._folder, self._known, self._text, self._link_scores = folder, known, text, scores
        self._find_hints = HintFinder(known, text)

    def hints(self, source: Source, bans_words: bool = False) -> Hints | None:
        with self.store.reading() as reader:
            return self._find_hints(reader, source, bans_words) if reader else None

    def recall(self, sentence: Prepared) -> Remembered | None:
        """The correction of this sentence, unless a later ban forbids it."""
        if not sentence.hints or not sentence.source.tree:
            return None
        with self.store.reading() as reader:
            keys = self._keys(sentence)
            found = recall(reader, sentence, keys, self._with_ending) if reader else None
        if found and sentence.hints.bans:
            words = f" {' '.join(self._text.tokenizer(found.text))} "
            for ban in sentence.hints.bans:
                banned = f" {' '.join(self._text.tokenizer(ban.text))} "
                if ban.number > found.number and banned in words:
                    return None
        return found

    def translation(
        self, sentence: Prepared, found: Remembered, names: Iterable[str]
    ) -> Translation:
        """`names` are those of the feature values, which are all zero."""
        text = self._text.case.upper(found.text) if found.needs_capitals else found.text
        spans = token_spans(text)
        ends = [0, *(end for _, end in spans)]
        pieces = [Piece(text[done:a], text[a:b]) for done, (a, b) in zip(ends, spans, strict=False)]
        pieces[-1] = Piece(pieces[-1].gap, text[spans[-1][0] :])
        words, tree = self._text.lower(split_tokens(text)), sentence.source.tree
        rule = AppliedRule(
            "correction",
            tree.heads.index(ROOT),
            list(range(len(tree))),
            tree.words,
            words,
            orientation=None,
            values={},
            slots=[],
            bounds=None,
            pair=None,
        )
        links, values = self._align(sentence, words), dict.fromkeys(names, 0.0)
        correction = Correction(found.number, pieces, found.has_layout)
        return Translation(
            words, links, values, 0, [rule], [], [], confidence=1, correction=correction
        )

    def pair(self, sentence: Prepared, source: str, target: str, own: Translation) -> Lesson:
        """`sentence` is the source, prepared, and `own` what the system has made of it so far."""
        keys, words = self._keys(sentence), self._text.tokenizer.cased(without_tags(target))
        lowered, tree = self._text.lower(words), sentence.source.tree
        links = self._align(sentence, lowered)
        edited = edited_words(self._text.lower(own.words), lowered, self._known.target)
        # A function word has no translation that should prevail everywhere.
        edited &= {at for k, at in links if is_content(tree.words[k], self._known.words)}
        phrases = phrase_entries(keys, self._with_own_capitals(words), links, edited)
        return Lesson("pair", source, target, [sentence_entry(sentence, keys, target), *phrases])

    def ban(self, source: str, target: str, spellings: Iterable[str]) -> Lesson:
        """`spellings` are the source as it may stand in a line that has been respelt."""
        keys = (text_key(each, self._known.words.letter_case) for each in (source, *spellings))
        return Lesson("ban", source, target, [(BAN + key, target) for key in keys])

    def _keys(self, sentence: Prepared) -> SourceKeys:
        return SourceKeys(sentence.source, self._known.words.letter_case)

    def _align(self, sentence: Prepared, words: Sequence[str]) -> list[Link]:
        return align_pair(sentence, words, self._link_scores(sentence), self._known)

    def _with_own_capitals(self, words: list[str]) -> list[str]:
        """A new word keeps its capitals, unless they may be those of a sentence's start."""
        lowered, kept = self._text.lower(words), []
        for previous, word, small in zip([".", *words], words, lowered, strict=False):
            is_initial = previous in _SENTENCE_STARTS and word.istitle()
            is_new = small not in self._known.target.ids and not is_initial
            kept.append(word if is_new and not "".join(words).isupper() else small)
        return kept

    def _with_ending(self, text: str, marks: str) -> str:
        written = [self._text.copy(mark) for mark in split_tokens(marks)]
        last = self._text.tokenizer(text)[-1:]
        if not written or not last:
            return text or "".join(written)
        joined = self._postprocessor.detokenize
        return text + joined([*last, *written])[len(joined(last)) :]

    @cached_property
    def _postprocessor(self) -> Postprocessor:
        return Postprocessor(self._folder, self._folder.system)
