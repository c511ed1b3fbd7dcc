"""What all neural scorers share: common settings, word numbering, and checks on checkpoints."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import MODEL_REGISTRY, BaseFairseqModel, build_model
from torch import Tensor

from fairseq_detg.corpus.vocabulary import Vocabularies
from fairseq_detg.errors import DetgError
from fairseq_detg.models.shortlist import MAX_PIECES, make_shortlist
from fairseq_detg.storage import check_version

_CHECKPOINT_VERSION = 1
_ACTIVATIONS = {"sigmoid": torch.sigmoid, "tanh": torch.tanh}


@dataclass
class ScorerConfig(FairseqDataclass):
    shortlist: int = field(default=20000, metadata={"help": "words known on each side"})
    pieces: int = field(
        default=0,
        metadata={"help": "SentencePiece units for other words; 0 for one unknown symbol"},
    )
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
    if isinstance(config, Namespace):
        vars(config).setdefault("pieces", 0)  # as in checkpoints from before that setting
    return build_model(config, SimpleNamespace(vocabularies=vocabularies), from_checkpoint)


class ScorerModel(BaseFairseqModel):
    scorer: str  # the decoder's name for its feature
    uses_tags = False
    fingerprint: Tensor

    def __init__(self, cfg: ScorerConfig, vocabularies: Vocabularies) -> None:
        super().__init__()
        if cfg.activation not in _ACTIVATIONS:
            raise DetgError(f"the activation must be one of: {', '.join(_ACTIVATIONS)}")
        self.activation: Callable[[Tensor], Tensor] = _ACTIVATIONS[cfg.activation]
        if not 0 <= cfg.pieces <= MAX_PIECES:
            raise DetgError(f"pieces must be from 0 to {MAX_PIECES}")
        self.source_words = make_shortlist(vocabularies.words, cfg.shortlist, cfg.pieces)
        self.target_words = make_shortlist(vocabularies.target, cfg.shortlist, cfg.pieces)
        self.register_buffer("format_version", torch.tensor(_CHECKPOINT_VERSION))
        self.register_buffer(
            "fingerprint", torch.tensor(list(vocabularies.fingerprint(self.uses_tags)))
        )

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "ScorerModel":
        return cls(cfg, task.vocabularies)

    def load_state_dict(self, state_dict: dict[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        version = int(state_dict.get("format_version", 0))
        check_version("the checkpoint", "scorer", version, _CHECKPOINT_VERSION)
        if state_dict["fingerprint"].tolist() != self.fingerprint.tolist():
            raise DetgError("the checkpoint was trained on another corpus: the vocabularies differ")
        return super().load_state_dict(state_dict, *args, **kwargs)
