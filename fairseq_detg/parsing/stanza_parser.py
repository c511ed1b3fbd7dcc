"""Stanza, with the language's default models."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import stanza
from stanza.models.common.constant import langlower2lcode
from stanza.resources.default_packages import default_treebanks

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.parsing.base import NoModelError, Parser
from fairseq_detg.text.languages import Language
from fairseq_detg.text.tree import ROOT, Tree

logger = logging.getLogger(__name__)

_WITHOUT_NETWORK = (
    "; without a network, train with parser=none, which needs no download, or name a folder of "
    "models as stanza:FOLDER"
)


class StanzaParser(Parser):
    def __init__(self, model: str, language: Language) -> None:
        """Without a folder, Stanza downloads what its cache lacks. It uses a GPU if it can."""
        folder, code = model, _code(model, language)
        place = {"dir": folder, "download_method": None} if folder else {}
        logger.info("loading Stanza's models for %s", code)
        try:
            options = {"download_method": "reuse_resources", "logging_level": "ERROR", **place}
            pipeline = stanza.Pipeline(code, processors="tokenize,pos,lemma,depparse", **options)
        except Exception as error:  # the network, the hub, torch and Stanza share no error type
            hint = "" if folder else _WITHOUT_NETWORK
            cause = f"Stanza could not load its models for {language.tag!r}: {error}{hint}"
            raise DetgError(cause) from error
        self._pipeline = pipeline

    @classmethod
    def check(cls, model: str, language: Language) -> None:
        _code(model, language)

    def parse(self, lines: Sequence[str]) -> list[Tree]:
        return [_tree(document) for document in self._pipeline.bulk_process(list(lines))]


def _code(folder: str, language: Language) -> str:
    """What Stanza calls the language."""
    if folder:
        codes, holder = _codes_in(Path(folder)), f"Stanza's folder {folder}"
    else:
        codes, holder = list(default_treebanks), "Stanza"
    if code := language.closest(codes):
        return code
    # Stanza also takes a language's English name, which a stored system may have for its tag.
    if not folder and not language.is_known and language.tag.lower() in langlower2lcode:
        return language.tag
    raise NoModelError(
        f"{holder} has no models for {language.tag!r}; name another parser, or train with "
        "parser=none"
    )


def _codes_in(folder: Path) -> list[str]:
    """resources.json lists every language of Stanza's, whether it was downloaded or not."""
    listing = folder / "resources.json"
    if not listing.is_file():
        raise FileError(folder, None, "this is not a folder of Stanza's: it has no resources.json")
    try:
        entries = json.loads(listing.read_bytes()).items()
    except (ValueError, AttributeError) as error:
        raise FileError(listing, None, "this is not Stanza's list of models") from error
    return [
        code
        for code, entry in entries
        if isinstance(entry, dict) and (folder / entry.get("alias", code)).is_dir()
    ]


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
