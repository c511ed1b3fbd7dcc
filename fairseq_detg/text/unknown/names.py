"""Tells names from common words by their tags and capitals."""

from fairseq_detg.text.vocabulary import Vocabulary

LOWER_CASE, CAPITALISED = "lower case", "capitalised"
NAME_TAG = "PROPN"

_COMMON_WORD_TAGS = {"ADJ", "ADV", "NOUN", "VERB"}


def case_of(word: str) -> str:
    return LOWER_CASE if word == word.lower() else CAPITALISED


def is_marked_as_name(word: str, upos: str, corpus_tags: Vocabulary) -> bool:
    """A capital marks one, unless a tagger that knows names says otherwise, as of a German noun."""
    is_common = upos in _COMMON_WORD_TAGS and NAME_TAG in corpus_tags.ids
    return upos == NAME_TAG or (case_of(word) == CAPITALISED and not is_common)
