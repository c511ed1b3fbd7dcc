"""What all neural scorers share: common settings, word numbering, and checks on checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_detg.errors import DetgError
from fairseq_detg.models.shortlist import MAX_PIECES, make_shortlist
from fairseq_detg.storage import check_version
from fairseq_detg.text.vocabulary import Vocabularies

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


class ScorerModel(BaseFairseqModel):
    scorer: str  # the decoder's name for its feature
    config_class: type[ScorerConfig] = ScorerConfig
    uses_tags = False
    fingerprint: Tensor

    def __init__(self, cfg: ScorerConfig, vocabularies: Vocabularies) -> None:
        super().__init__()
        if cfg.activation not in _ACTIVATIONS:
            raise DetgError(f"the activation must be one of: {', '.join(_ACTIVATIONS)}")
        self.activation: Callable[[Tensor], Tensor] = _ACTIVATIONS[cfg.activation]
        if not 0 <= cfg.pieces <= MAX_PIECES:
            raise DetgError(f"pieces must be from 0 to {MAX_PIECES}")
        for name in ("size", "hidden_size", "shortlist", "output_classes"):
            if getattr(cfg, name, 1) < 1:
                raise DetgError(f"{name} must be at least 1")
        self.source_words = make_shortlist(vocabularies.words, cfg.shortlist, cfg.pieces)
        self.target_words = make_shortlist(vocabularies.target, cfg.shortlist, cfg.pieces)
        self.register_buffer("format_version", torch.tensor(_CHECKPOINT_VERSION))
        self.register_buffer(
            "fingerprint", torch.tensor(list(vocabularies.fingerprint(self.uses_tags)))
        )

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "ScorerModel":
        return cls(cfg, task.vocabularies)

    def with_all_parameters(self, losses: Tensor) -> Tensor:
        """The same losses, with a gradient for every parameter if there are several ranks.

        Data-parallel training waits for all gradients, and a batch need not use every parameter.
        """
        if not (self.training and torch.distributed.is_initialized()):
            return losses
        return losses + 0 * sum(parameter.view(-1)[0] for parameter in self.parameters())

    def load_state_dict(self, state_dict: dict[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        version = int(state_dict.get("format_version", 0))
        check_version("the checkpoint", "scorer", version, _CHECKPOINT_VERSION)
        if state_dict["fingerprint"].tolist() != self.fingerprint.tolist():
            raise DetgError("the checkpoint was trained on another corpus: the vocabularies differ")
        return super().load_state_dict(state_dict, *args, **kwargs)
