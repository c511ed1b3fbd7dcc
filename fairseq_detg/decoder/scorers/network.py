"""An exported network, NAME.bin: all that a scorer needs to run without PyTorch."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from fairseq_detg.decoder.scorers.graph import Graph
from fairseq_detg.decoder.scorers.shortlist import Shortlist, StoredShortlist
from fairseq_detg.errors import FileError
from fairseq_detg.storage import Array, ArrayFormat, StoredFile
from fairseq_detg.text.vocabulary import Vocabularies

T = TypeVar("T")

_FORMAT = ArrayFormat("network", 1)


class Header(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    scorer: str
    fingerprint: bytes  # of the vocabularies that the network was trained with
    uses_tags: bool  # whether the fingerprint covers the part-of-speech tags
    source_words: StoredShortlist
    target_words: StoredShortlist
    settings: dict[str, Any]  # each kind of scorer gives these a type of its own


@dataclass(frozen=True)
class Network:
    path: Path  # for messages
    header: Header
    tables: Mapping[str, Array]  # what search reads
    graphs: Mapping[str, Array]  # ONNX models, as bytes

    @classmethod
    def load(cls, source: Path | StoredFile) -> "Network":
        file = StoredFile.of(source)
        arrays = _FORMAT.load(file)

        def group(prefix: str) -> dict[str, Array]:
            return {n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)}

        with reading(file.path):
            header = msgspec.msgpack.decode(arrays["header"].data, type=Header)
        return cls(file.path, header, group("table."), group("graph."))

    def save(self, path: Path) -> None:
        arrays = {
            "header": np.frombuffer(msgspec.msgpack.encode(self.header), np.uint8),
            **{f"table.{name}": table for name, table in self.tables.items()},
            **{f"graph.{name}": graph for name, graph in self.graphs.items()},
        }
        _FORMAT.save(path, arrays)

    def settings(self, kind: type[T]) -> T:
        return msgspec.convert(self.header.settings, kind)

    def graph(self, name: str) -> Graph:
        return Graph(self.graphs[name].tobytes())

    def shortlists(self, vocabularies: Vocabularies) -> tuple[Shortlist, Shortlist]:
        """How the network numbers source words and target words."""
        if self.header.fingerprint != vocabularies.fingerprint(self.header.uses_tags):
            cause = "the network was trained on another corpus: the vocabularies differ"
            raise FileError(self.path, None, cause)
        return (
            self.header.source_words.restore(vocabularies.words),
            self.header.target_words.restore(vocabularies.target),
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file if its parts are missing or do not fit together."""
    try:
        yield
    except KeyError as error:
        raise FileError(path, None, f"the network lacks {error}") from error
    except (ValueError, TypeError, msgspec.DecodeError) as error:
        raise FileError(path, None, f"the network is not valid: {error}") from error
