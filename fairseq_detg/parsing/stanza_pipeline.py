"""Stanza, with the language's default models."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import stanza

from fairseq_detg.corpus.tree import ROOT, Tree
from fairseq_detg.errors import DetgError, FileError

logger = logging.getLogger(__name__)


class StanzaPipeline:
    def __init__(self, pipeline: Any) -> None:
        self._pipeline = pipeline

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        return [_tree(document) for document in self._pipeline.bulk_process(list(lines))]


def load(folder: str, language: str) -> StanzaPipeline:
    """Without a folder, Stanza downloads what its cache lacks. It takes a GPU if there is one."""
    if folder and not Path(folder, "resources.json").is_file():
        raise FileError(folder, None, "this is not a folder of Stanza's: it has no resources.json")
    place = {"dir": folder, "download_method": None} if folder else {}
    logger.info("loading Stanza's models for %s", language)
    try:
        options = {"download_method": "reuse_resources", "logging_level": "ERROR", **place}
        pipeline = stanza.Pipeline(language, processors="tokenize,pos,lemma,depparse", **options)
    except Exception as error:  # from the network, the hub, torch or Stanza, with no common type
        hint = "" if folder else "; without a network, name a folder of models as stanza:FOLDER"
        cause = f"Stanza could not load its models for {language!r}: {error}{hint}"
        raise DetgError(cause) from error
    return StanzaPipeline(pipeline)


def _tree(document: Any) -> Tree:
    tree = Tree.empty(document.text)
    for sentence in document.sentences:
        first = len(tree)
        for token in sentence.tokens:
            # Not token.text, where Stanza puts <UNK> for a very long one.
            form = document.text[token.start_char : token.end_char]
            if len(token.words) > 1:
                tree.contractions[len(tree)] = len(token.words), form
            for word in token.words:
                head = first + word.head - 1 if word.head else ROOT
                text = word.text if len(token.words) > 1 else form
                tree.append(text, word.upos, word.xpos, head, word.deprel)
    return tree
