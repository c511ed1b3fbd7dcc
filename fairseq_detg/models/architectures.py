"""Builds a scorer's model from its settings, whether or not fairseq knows the architecture."""

from argparse import Namespace
from types import SimpleNamespace
from typing import Any

from fairseq.dataclass.utils import merge_with_parent
from fairseq.models import MODEL_REGISTRY

from fairseq_detg.errors import DetgError
from fairseq_detg.models.bilstm import Bilstm
from fairseq_detg.models.detg import Detg
from fairseq_detg.models.joint_lm import GenericCnn, InCnn, Nnjm, TagCnn, TagCnnDep
from fairseq_detg.models.no_scorer import NoScorer
from fairseq_detg.text.vocabulary import Vocabularies

ARCHITECTURES: dict[str, Any] = {
    "no_scorer": NoScorer,
    **{m.scorer: m for m in (Detg, Nnjm, GenericCnn, TagCnn, TagCnnDep, InCnn, Bilstm)},
}


def build_scorer(config: Any, vocabularies: Vocabularies, from_checkpoint: bool) -> Any:
    """Refuses fairseq's other architectures: some of them pass their settings to `eval`."""
    name = str(getattr(config, "_name", None) or getattr(config, "arch", None))
    model = ARCHITECTURES.get(name) or MODEL_REGISTRY.get(name)
    if not model or not hasattr(model, "scorer"):
        raise DetgError(f"the architecture {name!r} is not a scorer for this decoder")
    if isinstance(config, Namespace):
        settings = model.config_class.from_namespace(config)
    else:
        settings = merge_with_parent(model.config_class(), config, from_checkpoint)
    return model.build_model(settings, SimpleNamespace(vocabularies=vocabularies))
