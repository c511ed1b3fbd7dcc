"""How a neural model numbers words: the frequent ones each alone, the rest as one or by piece."""

import io
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from fairseq_detg.storage import Array
from fairseq_detg.text.vocabulary import Vocabulary

# A model numbers the corpus's words from 2. BOUNDARY pads, starts and ends sequences.
BOUNDARY, UNKNOWN = 0, 1
MIN_PIECES, MAX_PIECES = 8, 32_000

_RESERVED = 2
_UNKNOWN_PERIOD = 16  # of words seen once, one in this many trains UNKNOWN, for copied words


class StoredShortlist(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A shortlist in an exported network."""

    known: int
    piece_count: int = 0
    piece_model: bytes = b""
    packed_ends: bytes = b""  # stored, since splitting the whole vocabulary would slow the start

    def restore(self, vocabulary: Vocabulary) -> "Shortlist":
        shortlist = make_shortlist(vocabulary, self.known, self.piece_count)
        shortlist.restore(self)
        return shortlist


class Shortlist:
    """The most frequent words. Those seen once are left out, so that UNKNOWN gets trained."""

    piece_count = 0

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        self._known = min(limit, int(np.count_nonzero(vocabulary.counts > 1)))

    def __len__(self) -> int:
        return _RESERVED + self._known

    def encode(self, words: Array) -> Array:
        known = (words >= 0) & (words < self._known)
        return np.where(known, words + _RESERVED, UNKNOWN).astype(np.int64)

    def with_spellings(self, words: Array, spellings: Sequence[str]) -> Array:
        """Ids for a new sentence, from which `encode` may tell its unknown words apart."""
        return words

    def ends(self, words: Array) -> Array:
        """The first and the last piece of each word, along a new last axis. Here it is empty."""
        return np.zeros((*words.shape, 0), np.int64)

    def stored(self) -> StoredShortlist:
        return StoredShortlist(self._known)

    def restore(self, stored: StoredShortlist) -> None:
        self._known = stored.known


class PieceShortlist(Shortlist):
    """Numbers every other word by its first SentencePiece."""

    def __init__(self, vocabulary: Vocabulary, limit: int, pieces: int) -> None:
        super().__init__(vocabulary, limit)
        self._vocabulary, self._serialized = vocabulary, b""
        self.piece_count = max(MIN_PIECES, min(pieces, len(vocabulary)))

    def __len__(self) -> int:
        return super().__len__() + self.piece_count

    def encode(self, words: Array) -> Array:
        is_rare = (words >= self._known) & (words < len(self._vocabulary)) | (words < -1)
        is_single = self._vocabulary.counts.take(words, mode="clip") == 1
        is_rare &= (words < 0) | ~is_single | (words % _UNKNOWN_PERIOD > 0)
        by_piece = super().__len__() + self.ends(words)[..., 0]
        return np.where(is_rare, by_piece, super().encode(words))

    def ends(self, words: Array) -> Array:
        spelt = np.maximum(-2 - words, 0)
        packed = np.where(words >= 0, self._packed_ends.take(words, mode="clip"), spelt)
        return np.stack(np.divmod(packed, self.piece_count), -1).astype(np.int64)

    def with_spellings(self, words: Array, spellings: Sequence[str]) -> Array:
        """An unknown word gets an id below -1 that encodes its first and last piece."""
        return np.where(words >= 0, words, -2 - self._pack(spellings))

    @property
    def piece_model(self) -> bytes:
        """It is trained on first use, unless one has been set."""
        self._serialized = self._serialized or _train(self._vocabulary.words, self.piece_count)
        return self._serialized

    @piece_model.setter
    def piece_model(self, serialized: bytes) -> None:
        self._serialized = serialized
        for cached in ("_processor", "_packed_ends"):
            vars(self).pop(cached, None)

    def stored(self) -> StoredShortlist:
        ends = self._packed_ends.astype("<i4").tobytes()
        return StoredShortlist(self._known, self.piece_count, self.piece_model, ends)

    def restore(self, stored: StoredShortlist) -> None:
        super().restore(stored)
        self.piece_model = stored.piece_model
        self._packed_ends = np.frombuffer(stored.packed_ends, "<i4")

    @cached_property
    def _processor(self) -> Any:
        from sentencepiece import SentencePieceProcessor

        return SentencePieceProcessor(model_proto=self.piece_model)

    @cached_property
    def _packed_ends(self) -> Array:
        return self._pack(self._vocabulary.words)

    def _pack(self, words: Sequence[str]) -> Array:
        split = self._processor.encode(list(words), num_threads=1)
        return np.array([p[0] * self.piece_count + p[-1] if p else 0 for p in split], np.int32)


def make_shortlist(vocabulary: Vocabulary, limit: int, pieces: int) -> Shortlist:
    return PieceShortlist(vocabulary, limit, pieces) if pieces else Shortlist(vocabulary, limit)


def _train(words: Sequence[str], pieces: int) -> bytes:
    """Each word counts once, since pieces are for the rare ones."""
    from sentencepiece import SentencePieceTrainer

    # SentencePiece fails if the characters alone would fill its vocabulary.
    kept = dict(Counter(chain.from_iterable(words)).most_common(pieces * 3 // 4 - 2))
    runs = ("".join(c if c in kept else " " for c in word[:50]).split() for word in words)
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=chain(["a"], chain.from_iterable(runs)),
        model_writer=model,
        model_type="bpe",
        vocab_size=pieces,
        hard_vocab_limit=False,
        character_coverage=1,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()
