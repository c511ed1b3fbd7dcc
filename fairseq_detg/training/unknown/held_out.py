"""The words that the corpus has once, on which a way to treat unknown words is tried."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from fairseq_detg.text.corpus import AlignedCorpus
from fairseq_detg.text.unknown.names import is_marked_as_name
from fairseq_detg.text.unknown.spelling import is_plain_word, letters_of
from fairseq_detg.text.vocabulary import Vocabulary
from fairseq_detg.training.unknown.linked_words import LinkedWord

_MAX_WORDS = 20_000


@dataclass(frozen=True)
class HeldOutWord:
    text: str
    linked: list[str]
    sentence: list[str]  # the translation of the one sentence that it is in
    is_copied: bool
    is_name: bool
    target: Vocabulary

    def is_target_word(self, word: str) -> bool:
        """Whether some other sentence has it."""
        number = self.target.ids.get(word)
        return number is not None and self.target.counts[number] > self.sentence.count(word)


@dataclass
class Tally:
    """How one way to treat words does, beside copying them."""

    tries: float = 0  # one that rests on a doubtful translation counts for less
    hits: int = 0
    copies: int = 0

    def add(self, word: HeldOutWord, is_hit: bool, weight: float = 1) -> None:
        self.tries += weight
        self.hits += is_hit
        self.copies += word.is_copied

    def beats_copying(self) -> bool:
        """One hit may be chance, and a copy at least misleads nobody."""
        return self.hits > self.copies + 1

    def gain(self) -> float:
        """How many more words it gets right than copying does, for each try."""
        return (self.hits - self.copies - 1) / (self.tries + 1)


def held_out_words(corpus: AlignedCorpus, words: Sequence[LinkedWord]) -> list[HeldOutWord]:
    """A sample from all over the corpus, if there are very many."""
    target, held_out = corpus.vocabularies.target, []
    places = np.flatnonzero((corpus.vocabularies.words.counts == 1)[corpus.words])
    places = places[:: len(places) // _MAX_WORDS + 1]
    pairs = corpus.source_offsets.searchsorted(places, side="right") - 1
    tags = corpus.vocabularies.upos
    for place, pair in zip(places.tolist(), pairs.tolist(), strict=True):
        word = words[corpus.words[place]]
        text = word.text
        if is_plain_word(text):
            ids = corpus.target[corpus.target_offsets[pair] : corpus.target_offsets[pair + 1]]
            sentence = [target.words[each] for each in ids.tolist()]
            is_name = is_marked_as_name(text, tags.words[corpus.upos[place]], tags)
            held_out.append(
                HeldOutWord(
                    text, [*word.translations], sentence, _has(sentence, text), is_name, target
                )
            )
    return held_out


def _has(sentence: list[str], word: str) -> bool:
    """The two sides may be cut into words differently, so a run of tokens counts too."""
    tokens, letters = [*map(letters_of, sentence)], letters_of(word)
    text, edges = "".join(tokens), {0, *accumulate(map(len, tokens))}
    return any(text.startswith(letters, at) and at + len(letters) in edges for at in edges)
