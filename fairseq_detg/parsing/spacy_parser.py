"""spaCy, with an installed pipeline or one in a folder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairseq_detg.errors import DetgError
from fairseq_detg.parsing.base import Parser
from fairseq_detg.text.languages import Language
from fairseq_detg.text.tree import ROOT, Tree

_MULTILINGUAL = ("xx", "mul")


class SpacyParser(Parser):
    def __init__(self, model: str, language: Language) -> None:
        self.check(model, language)
        spacy = _spacy()
        spacy.prefer_gpu()
        with _loading(model):
            place = Path(model) if _is_folder(model) else model
            self._pipeline = spacy.load(place, exclude=["ner", "lemmatizer"])

    @classmethod
    def check(cls, model: str, language: Language) -> None:
        """Goes by the pipeline's meta.json, which spaCy writes beside every pipeline."""
        if not model:
            raise DetgError("spaCy needs a pipeline, as in spacy:PACKAGE or spacy:FOLDER")
        spacy = _spacy()
        if _is_folder(model):
            folder = Path(model)
        # spaCy would import any package of that name, and the name may come from a system folder.
        elif model in spacy.util.get_installed_models():
            folder = spacy.util.get_package_path(model)
        else:
            raise DetgError(
                f"spaCy has no pipeline {model!r}; name its folder, or install it with "
                "`python -m spacy download NAME`"
            )
        with _loading(model):
            meta = spacy.util.get_model_meta(folder)
        if "parser" not in meta.get("pipeline", ()):
            raise DetgError(f"the spaCy pipeline {model!r} has no dependency parser")
        if meta["lang"] not in _MULTILINGUAL and not language.closest([meta["lang"]]):
            raise DetgError(
                f"the spaCy pipeline {model!r} is for {meta['lang']}, not {language.tag}"
            )

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        return [_tree(document) for document in self._pipeline.pipe(lines)]


def _spacy() -> Any:
    try:
        import spacy
    except ImportError as error:
        raise DetgError('spaCy is not installed; in a clone, run pip install ".[spacy]"') from error
    return spacy


def _is_folder(model: str) -> bool:
    return Path(model, "config.cfg").is_file()


@contextmanager
def _loading(model: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise DetgError(f"spaCy could not load {model!r}: {error}") from error


def _tree(document: Any) -> Tree:
    tree = Tree.empty(document.text)
    for word in document:
        is_root = word.head.i == word.i
        head, relation = (ROOT, "root") if is_root else (word.head.i, word.dep_)
        tree.append(word.text, word.pos_, word.tag_, head, relation)
    return tree
