"""Exports a trained scorer, so that translating with it needs neither PyTorch nor fairseq."""

from pathlib import Path

import msgspec
import torch

from fairseq_detg.decoder.scorers.exporter import Exporter
from fairseq_detg.decoder.scorers.network import Header, Network
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.models.loading import load_model
from fairseq_detg.models.scorer_model import ScorerModel
from fairseq_detg.models.tracing import trace
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.vocabulary import Vocabularies


@torch.no_grad()
def export(trained: ScorerModel) -> Network:
    """Checks the result against the model, which may be on any device and is left as it is."""
    model = trained.copy_for_export()
    header = Header(
        model.scorer,
        model.vocabularies.fingerprint(model.uses_tags),
        model.uses_tags,
        model.source_words.stored(),
        model.target_words.stored(),
        msgspec.to_builtins(model.search_settings()),
    )
    network = Network(
        Path(f"{model.scorer}.bin"),
        header,
        {name: table.detach().contiguous().numpy() for name, table in model.tables().items()},
        {name: trace(model, spec) for name, spec in model.graphs().items()},
    )
    model.check_export(network)
    return network


class CheckpointExporter(Exporter):
    @staticmethod
    def export(name: str, checkpoint: StoredFile, vocabularies: Vocabularies) -> Network:
        model = load_model(checkpoint, vocabularies)
        try:
            if model.scorer != name:
                raise DetgError(f"expected a {name} model, found {model.scorer}")
            return export(model)
        except DetgError as error:
            raise FileError(checkpoint.path, None, str(error)) from error
