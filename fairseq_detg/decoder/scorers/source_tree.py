"""A source sentence as the networks read it."""

from typing import NamedTuple

from fairseq_detg import _core
from fairseq_detg.storage import Array


class SourceTree(NamedTuple):
    """Each array has one entry for each word. An id that the vocabulary lacks is negative."""

    words: Array
    heads: Array  # positions, or ROOT
    tags: Array
    relations: Array

    @classmethod
    def of(cls, holder: _core.Sentence | _core.Corpus, part: slice = slice(None)) -> "SourceTree":
        return cls(
            holder.words[part], holder.heads[part], holder.tags[part], holder.relations[part]
        )
