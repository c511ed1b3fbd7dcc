"""Builds a scorer's model from its settings, whether or not fairseq knows the architecture."""

import pkgutil
from argparse import Namespace
from types import SimpleNamespace
from typing import Any

from fairseq.dataclass.utils import merge_with_parent
from fairseq.models import MODEL_DATACLASS_REGISTRY, MODEL_REGISTRY

from fairseq_detg.decoder.scorers.base import BUILT_IN, SCORERS
from fairseq_detg.errors import DetgError
from fairseq_detg.models.no_scorer import NoScorer
from fairseq_detg.models.scorer_model import ScorerModel
from fairseq_detg.text.vocabulary import Vocabularies

ARCHITECTURES: dict[str, Any] = {
    "no_scorer": NoScorer,
    **{name: pkgutil.resolve_name(SCORERS[name].architecture) for name in BUILT_IN},
}


def build_scorer(config: Any, vocabularies: Vocabularies, from_checkpoint: bool) -> Any:
    """Refuses fairseq's other architectures: some of them pass their settings to `eval`."""
    name = str(getattr(config, "_name", None) or getattr(config, "arch", None))
    cls = ARCHITECTURES.get(name) or _extension(name)
    registered = MODEL_DATACLASS_REGISTRY.get(name) if MODEL_REGISTRY.get(name) is cls else None
    config_class = registered or cls.config_class
    if isinstance(config, Namespace):
        settings = config_class.from_namespace(config)
    else:
        settings = merge_with_parent(config_class(), config, from_checkpoint)
    model = cls.build_model(settings, SimpleNamespace(vocabularies=vocabularies))
    if cls is not NoScorer:
        model.scorer = name  # a subclass would otherwise have its parent's name, or none
    return model


def _extension(name: str) -> Any:
    # Looking the scorer up imports its module, which may be what registers the model with fairseq.
    path = vars(SCORERS[name]).get("architecture") if name in SCORERS else None
    cls = pkgutil.resolve_name(path) if path else MODEL_REGISTRY.get(name)
    if not (cls and issubclass(cls, ScorerModel)):
        raise DetgError(f"the architecture {name!r} is not a scorer for this decoder")
    return cls
