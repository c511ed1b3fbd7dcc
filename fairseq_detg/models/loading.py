"""Loads a system's neural scorers."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import torch
from omegaconf import OmegaConf

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.models.adapter import Adapter
from fairseq_detg.models.architectures import build_scorer
from fairseq_detg.models.bilstm_scorer import BilstmScorer
from fairseq_detg.models.checkpoints import load_checkpoint
from fairseq_detg.models.detg_scorer import DetgScorer
from fairseq_detg.models.joint_scorer import JointScorer
from fairseq_detg.storage import Folder, StoredFile
from fairseq_detg.text.vocabulary import Vocabularies

_BRIDGES: dict[str, type[Adapter]] = {"detg": DetgScorer, "bilstm": BilstmScorer}


def load_scorer(
    name: str, folder: Folder, vocabularies: Vocabularies, model: Any = None
) -> Adapter:
    """From the folder's checkpoint, unless a model is given."""
    if model is None:
        file = StoredFile.of(folder / f"{name}.pt")
        model = load_model(file, vocabularies).to("cuda" if torch.cuda.is_available() else "cpu")
        if model.scorer != name:
            raise FileError(file.path, None, f"expected a {name} model, found {model.scorer}")
    return _BRIDGES.get(name, JointScorer)(model)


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
