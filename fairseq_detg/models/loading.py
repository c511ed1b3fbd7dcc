"""Loads a scorer's PyTorch model from its checkpoint."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.models.architectures import build_scorer
from fairseq_detg.models.checkpoints import load_checkpoint
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.vocabulary import Vocabularies


def load_model(source: Path | StoredFile, vocabularies: Vocabularies) -> Any:
    """Needs no training data, unlike fairseq's own loader."""
    file = StoredFile.of(source)
    state = load_checkpoint(file)
    config = (state.get("cfg") or {}).get("model", {})
    if not isinstance(config, Namespace):
        config = OmegaConf.create(config)
    try:
        model = build_scorer(config, vocabularies, from_checkpoint=True)
        model.load_state_dict(state["model"])
    except DetgError as error:
        raise FileError(file.path, None, str(error)) from error
    return model
