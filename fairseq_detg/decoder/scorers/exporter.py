"""Exports a checkpoint. That needs PyTorch, so the code that does it is in `models/`."""

from fairseq_detg.decoder.scorers.network import Network
from fairseq_detg.registry import Extension, Registry
from fairseq_detg.storage import StoredFile
from fairseq_detg.text.vocabulary import Vocabularies


class Exporter(Extension):
    @staticmethod
    def export(name: str, checkpoint: StoredFile, vocabularies: Vocabularies) -> Network:
        raise NotImplementedError


_EXPORTERS = Registry(
    "exporter", Exporter, {"fairseq": "fairseq_detg.models.export:CheckpointExporter"}
)


def export_checkpoint(name: str, checkpoint: StoredFile, vocabularies: Vocabularies) -> Network:
    return _EXPORTERS["fairseq"].export(name, checkpoint, vocabularies)
