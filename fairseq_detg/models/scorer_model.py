"""What all neural scorers share: common settings, word numbering, and checks on checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import MODEL_REGISTRY, BaseFairseqModel, build_model
from torch import Tensor

from fairseq_detg.corpus.vocabulary import Vocabularies, Vocabulary
from fairseq_detg.errors import DetgError
from fairseq_detg.storage import Array, check_version

# A model numbers the corpus's words from 2. BOUNDARY pads, starts and ends sequences.
BOUNDARY, UNKNOWN = 0, 1
_RESERVED = 2
_CHECKPOINT_VERSION = 1
_ACTIVATIONS = {"sigmoid": torch.sigmoid, "tanh": torch.tanh}


@dataclass
class ScorerConfig(FairseqDataclass):
    shortlist: int = field(default=20000, metadata={"help": "words known on each side"})
    activation: str = field(
        default="tanh",
        metadata={"help": "sigmoid, or tanh, which is a rescaled sigmoid that trains faster"},
    )
    output_classes: int = field(
        default=100, metadata={"help": "word classes that factor the softmax; 1 for a flat one"}
    )


def build_scorer(config: Any, vocabularies: Vocabularies, from_checkpoint: bool) -> Any:
    """Refuses fairseq's other architectures: some of them pass their settings to `eval`."""
    name = getattr(config, "_name", None) or getattr(config, "arch", None)
    if not hasattr(MODEL_REGISTRY.get(name), "scorer"):
        raise DetgError(f"the architecture {name!r} is not a scorer for this decoder")
    return build_model(config, SimpleNamespace(vocabularies=vocabularies), from_checkpoint)


class Shortlist:
    """The most frequent words. Those seen once are left out, so that UNKNOWN gets trained."""

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        self._known = min(limit, int(np.count_nonzero(vocabulary.counts > 1)))

    def __len__(self) -> int:
        return _RESERVED + self._known

    def encode(self, words: Array) -> Array:
        known = (words >= 0) & (words < self._known)
        return np.where(known, words + _RESERVED, UNKNOWN).astype(np.int64)


class ScorerModel(BaseFairseqModel):
    scorer: str  # the decoder's name for its feature
    fingerprint: Tensor

    def __init__(self, cfg: ScorerConfig, vocabularies: Vocabularies) -> None:
        super().__init__()
        if cfg.activation not in _ACTIVATIONS:
            raise DetgError(f"the activation must be one of: {', '.join(_ACTIVATIONS)}")
        self.activation: Callable[[Tensor], Tensor] = _ACTIVATIONS[cfg.activation]
        self.source_words = Shortlist(vocabularies.words, cfg.shortlist)
        self.target_words = Shortlist(vocabularies.target, cfg.shortlist)
        self.register_buffer("format_version", torch.tensor(_CHECKPOINT_VERSION))
        self.register_buffer("fingerprint", torch.tensor(list(vocabularies.fingerprint())))

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "ScorerModel":
        return cls(cfg, task.vocabularies)

    def load_state_dict(self, state_dict: dict[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        version = int(state_dict.get("format_version", 0))
        check_version("the checkpoint", "scorer", version, _CHECKPOINT_VERSION)
        if state_dict["fingerprint"].tolist() != self.fingerprint.tolist():
            raise DetgError("the checkpoint was trained on another corpus: the vocabularies differ")
        return super().load_state_dict(state_dict, *args, **kwargs)
