"""The count-based model of which source words change places."""

from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.corpus.aligned import AlignedCorpus
from fairseq_detg.progress import reporter
from fairseq_detg.storage import ArrayFormat, Folder, LazyArrays

_FILE = "order.bin"
_FORMAT = ArrayFormat("word order", 1)


def build_order_model(corpus: AlignedCorpus, folder: Path) -> None:
    with reporter("learning word order") as report:
        _FORMAT.save(folder / _FILE, _core.train_order_model(corpus.arrays, report))


def load_order_model(folder: Folder) -> LazyArrays:
    return _FORMAT.load_lazily(folder / _FILE)
