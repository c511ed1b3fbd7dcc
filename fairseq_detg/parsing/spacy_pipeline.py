"""spaCy, with an installed pipeline or one in a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq_detg.corpus.languages import base_code
from fairseq_detg.corpus.tree import ROOT, Tree
from fairseq_detg.errors import DetgError


class SpacyPipeline:
    def __init__(self, pipeline: Any) -> None:
        self._pipeline = pipeline

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        return [_tree(document) for document in self._pipeline.pipe(lines)]


def load(model: str, language: str) -> SpacyPipeline:
    try:
        import spacy
        from thinc.api import prefer_gpu
    except ImportError as error:
        raise DetgError('spaCy is not installed; in a clone, run pip install ".[spacy]"') from error
    # spaCy would import any package of that name, and the name may come from a system folder.
    is_folder = Path(model, "config.cfg").is_file()
    if not is_folder and model not in spacy.util.get_installed_models():
        raise DetgError(
            f"spaCy has no pipeline {model!r}; name its folder, or install it with "
            "`python -m spacy download NAME`"
        )
    prefer_gpu()
    try:
        pipeline = spacy.load(Path(model) if is_folder else model, exclude=["ner", "lemmatizer"])
    except (OSError, ValueError, ImportError) as error:
        raise DetgError(f"spaCy could not load {model!r}: {error}") from error
    if "parser" not in pipeline.pipe_names:
        raise DetgError(f"the spaCy pipeline {model!r} has no dependency parser")
    if pipeline.lang not in ("xx", base_code(language)):
        raise DetgError(f"the spaCy pipeline {model!r} is for {pipeline.lang}, not {language}")
    return SpacyPipeline(pipeline)


def _tree(document: Any) -> Tree:
    tree = Tree.empty(document.text)
    for word in document:
        is_root = word.head.i == word.i
        head, relation = (ROOT, "root") if is_root else (word.head.i, word.dep_)
        tree.append(word.text, word.pos_, word.tag_, head, relation)
    return tree
