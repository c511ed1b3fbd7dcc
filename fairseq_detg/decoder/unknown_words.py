"""Chooses how a system treats the words that no rule translates, and tells what became of them."""

from collections.abc import Iterable
from itertools import pairwise

from fairseq_detg.decoder.sentence_encoder import Prepared
from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.decoder.translation import UnknownWord
from fairseq_detg.text.unknown.backoff import Backoff, SplittingBackoff
from fairseq_detg.text.unknown.learnt_backoff import LearntBackoff
from fairseq_detg.text.unknown.model import UNKNOWN_WORDS_FILE, UnknownWordModel
from fairseq_detg.text.vocabulary import Vocabularies


def load_backoff(folder: SystemFolder, vocabularies: Vocabularies) -> Backoff:
    if not folder.system.split_unknown:
        return Backoff()
    if UNKNOWN_WORDS_FILE in (folder.identities or ()):
        return LearntBackoff(UnknownWordModel.load(folder), vocabularies)
    return SplittingBackoff(vocabularies.words)


def list_unknown(sentence: Prepared, copied: Iterable[int]) -> list[UnknownWord]:
    """`copied` has the words that a translation wrote without a rule, as search numbers them."""
    source = sentence.source
    # A constraint may cut a word too, but then it stands beside the cut.
    split = {
        origin[0]
        for at, (origin, following) in enumerate(pairwise(source.origins))
        if origin == following and source.constraints.keys().isdisjoint((at, at + 1))
    }
    found = [UnknownWord(position, sentence.given.words[position], "split") for position in split]
    for at in copied:
        word, guess = source.tree.words[at], sentence.guesses.get(at)
        if at not in source.constraints and any(map(str.isalpha, word)):
            treatment = guess.treatment if guess else "copied"
            found.append(UnknownWord(source.origins[at][0], word, treatment))
    return sorted(found, key=lambda each: each.position)
