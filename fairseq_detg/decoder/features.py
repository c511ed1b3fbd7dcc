"""Loads a count-based feature, with its model if it has one."""

from collections.abc import Callable

from fairseq_detg import _core
from fairseq_detg.corpus.vocabulary import Vocabularies
from fairseq_detg.grammar.order import load_order_model
from fairseq_detg.lm.model import LM_FILE, LanguageModel
from fairseq_detg.storage import Folder, LazyArrays


def _language_model(folder: Folder, vocabularies: Vocabularies) -> LazyArrays:
    model = LanguageModel.load(folder / LM_FILE)
    return {**model.arrays, "word_map": model.encode(vocabularies.target.words)}


_MODELS: dict[str, Callable[[Folder, Vocabularies], LazyArrays]] = {
    "language_model": _language_model,
    "word_order": lambda folder, _: load_order_model(folder),
}


def load_feature(name: str, folder: Folder, vocabularies: Vocabularies) -> _core.Feature:
    return _core.Feature(name, _MODELS[name](folder, vocabularies) if name in _MODELS else {})
