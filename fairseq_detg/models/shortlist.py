"""How a neural model numbers words: the frequent ones each alone, the rest as one or by piece."""

import io
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from torch import Tensor, nn

from fairseq_detg.storage import Array
from fairseq_detg.text.vocabulary import Vocabulary

# A model numbers the corpus's words from 2. BOUNDARY pads, starts and ends sequences.
BOUNDARY, UNKNOWN = 0, 1
MIN_PIECES, MAX_PIECES = 8, 32_000

_RESERVED = 2
_UNKNOWN_PERIOD = 16  # of words seen once, one in this many trains UNKNOWN, for copied words


class Shortlist(nn.Module):
    """The most frequent words. Those seen once are left out, so that UNKNOWN gets trained."""

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        super().__init__()
        self._known = min(limit, int(np.count_nonzero(vocabulary.counts > 1)))

    def __len__(self) -> int:
        return _RESERVED + self._known

    def encode(self, words: Array) -> Array:
        known = (words >= 0) & (words < self._known)
        return np.where(known, words + _RESERVED, UNKNOWN).astype(np.int64)

    def with_spellings(self, words: Array, spellings: Sequence[str]) -> Array:
        """Ids for a new sentence, in which `encode` may learn more of its unknown words."""
        return words


class PieceShortlist(Shortlist):
    """Every other word goes by its first SentencePiece. The piece model is in the checkpoint."""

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
        """The first and the last piece of each word, along a new last axis."""
        spelt = np.maximum(-2 - words, 0)
        packed = np.where(words >= 0, self._packed_ends.take(words, mode="clip"), spelt)
        return np.stack(np.divmod(packed, self.piece_count), -1).astype(np.int64)

    def with_spellings(self, words: Array, spellings: Sequence[str]) -> Array:
        """An unknown word's id holds its pieces, below -1."""
        return np.where(words >= 0, words, -2 - self._pack(spellings))

    def get_extra_state(self) -> Tensor:
        return torch.tensor(list(self._processor.serialized_model_proto()), dtype=torch.uint8)

    def set_extra_state(self, state: Tensor) -> None:
        self._serialized = state.cpu().numpy().tobytes()
        for cached in ("_processor", "_packed_ends"):
            vars(self).pop(cached, None)

    @cached_property
    def _processor(self) -> SentencePieceProcessor:
        model = self._serialized or _train(self._vocabulary.words, self.piece_count)
        return SentencePieceProcessor(model_proto=model)

    @cached_property
    def _packed_ends(self) -> Array:
        return self._pack(self._vocabulary.words)

    def _pack(self, words: Sequence[str]) -> Array:
        split = self._processor.encode(list(words), num_threads=1)
        return np.array([p[0] * self.piece_count + p[-1] if p else 0 for p in split], np.int32)


def make_shortlist(vocabulary: Vocabulary, limit: int, pieces: int) -> Shortlist:
    return PieceShortlist(vocabulary, limit, pieces) if pieces else Shortlist(vocabulary, limit)


def _train(words: Sequence[str], pieces: int) -> bytes:
    """On each word once, since pieces are for the rare ones."""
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
