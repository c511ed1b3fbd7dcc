"""What all neural scorers share: common settings, word numbering, checkpoints and export."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.decoder.scorers.shortlist import MAX_PIECES, PieceShortlist, make_shortlist
from fairseq_detg.errors import DetgError
from fairseq_detg.models.tracing import GraphSpec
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
    uses_tags = False  # whether it reads part-of-speech tags, so that the fingerprint covers them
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
        self.vocabularies = vocabularies
        self._loaded: dict[str, Tensor] = {}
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

    def search_settings(self) -> object:
        """A dataclass of what the scorer must know of the model, besides tables and graphs."""
        raise NotImplementedError

    def tables(self) -> dict[str, Tensor]:
        """The arrays that the scorer reads itself."""
        return {}

    def graphs(self) -> dict[str, GraphSpec]:
        """The functions that the scorer runs with ONNX Runtime."""
        raise NotImplementedError

    def check_export(self, network: Network) -> None:
        """Checks what is computed from the tables. Each graph has been checked already."""

    def copy_for_export(self) -> "ScorerModel":
        """On the CPU, in fp32, and with the checkpoint's own weights if `--fp16` rounded them."""
        shared = (self.vocabularies, self.source_words, self.target_words, self._loaded)
        model: ScorerModel = copy.deepcopy(self, {id(each): each for each in shared}).cpu()
        for name, parameter in model.named_parameters():
            loaded = self._loaded.get(name, parameter).cpu()
            is_rounded = torch.equal(loaded.to(parameter.dtype), parameter)
            parameter.data = (loaded if is_rounded else parameter).detach().float()
        model.float().eval()
        return model

    def state_dict(self, *args: Any, **kwargs: Any) -> dict[str, Tensor]:
        state: dict[str, Tensor] = super().state_dict(*args, **kwargs)
        for key, shortlist in self._piece_shortlists().items():
            pieces = torch.frombuffer(bytearray(shortlist.piece_model), dtype=torch.uint8)
            state[kwargs.get("prefix", "") + key] = pieces
        return state

    def load_state_dict(self, state_dict: dict[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        version = int(state_dict.get("format_version", 0))
        check_version("the checkpoint", "scorer", version, _CHECKPOINT_VERSION)
        if state_dict["fingerprint"].tolist() != self.fingerprint.tolist():
            raise DetgError("the checkpoint was trained on another corpus: the vocabularies differ")
        self._loaded = dict(state_dict)
        for key, shortlist in self._piece_shortlists().items():
            shortlist.piece_model = self._loaded.pop(key).cpu().numpy().tobytes()
        return super().load_state_dict(self._loaded, *args, **kwargs)

    def _piece_shortlists(self) -> dict[str, PieceShortlist]:
        """By the key of their SentencePiece model in a checkpoint."""
        sides = {"source_words": self.source_words, "target_words": self.target_words}
        return {f"{n}._extra_state": s for n, s in sides.items() if isinstance(s, PieceShortlist)}
