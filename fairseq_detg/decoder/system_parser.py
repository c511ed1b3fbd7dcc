"""How a system remembers a parser that is in a folder, without holding that folder's path.

The work folder keeps a link to the parser, and the system names the link.
"""

import os
from contextlib import suppress
from pathlib import Path

import xxhash

from fairseq_detg.decoder.system_folder import SystemFolder
from fairseq_detg.parsing.base import DISTILLED, DISTILLED_FILE, PARSER_FILE, PARSERS
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.text.spelling import Spelling
from fairseq_detg.text.tree import Tree
from fairseq_detg.text.vocabulary import Vocabularies

_WORK = "WORK/"  # stands for the work folder that the system is in


def remember_parser(name: ParserName, work: Path) -> str:
    """Returns what `system.json` is to say."""
    folder = Path(name.model)
    if not folder.is_absolute():
        return str(name)
    link = Path("parsers", f"{folder.name}-{xxhash.xxh3_64_hexdigest(os.fsencode(folder))}")
    (work / link.parent).mkdir(exist_ok=True)
    with suppress(FileExistsError):
        (work / link).symlink_to(folder)
    return f"{name.library}:{_WORK}{link}"


def recall_parser(folder: SystemFolder) -> str:
    """Empty if the system has no parser, or has left the work folder that knows where it is."""
    library, _, model = folder.system.parser.partition(":")
    if library:
        folder.system.require(PARSERS, library)
    if not model.startswith(_WORK):
        return folder.system.parser
    link = folder.find_in_work(model.removeprefix(_WORK))
    return f"{library}:{link.resolve()}" if link else ""


def open_parser(folder: SystemFolder, name: str | None, spelling: Spelling) -> LineParser | None:
    """The parser of that name, or else the distilled one, or else the one that it learnt from."""
    if name == DISTILLED or (not name and DISTILLED_FILE in (folder.identities or ())):
        language, file = folder.system.source_lang, folder / DISTILLED_FILE
        return LineParser(ParserName.of(DISTILLED), language, spelling, file)
    if not (name := name or recall_parser(folder)):
        return None
    chosen = ParserName.of(name)
    is_own = chosen.library == folder.system.parser.partition(":")[0]
    learnt = folder / PARSER_FILE if is_own and PARSER_FILE in (folder.identities or ()) else None
    return LineParser(chosen, folder.system.source_lang, spelling, learnt)


def as_own_trees(folder: SystemFolder, trees: list[Tree]) -> list[Tree]:
    """A parser that learnt from the system's corpus parses their text again."""
    if PARSER_FILE not in folder.files:
        return trees
    system = folder.system
    spelling = Spelling(Vocabularies.load(folder).words, system.source_lang, system.target_lang)
    parser = open_parser(folder, None, spelling)
    return parser.parse([tree.written() for tree in trees]) if parser else trees


def parser_advice(folder: SystemFolder) -> str:
    """For plain text that is given to a system whose parser is unknown."""
    library, _, model = folder.system.parser.partition(":")
    if not library:
        return (
            "this system learnt from supplied trees; name the parser that made them, as in "
            "--parser stanza or --parser spacy:PACKAGE"
        )
    return (
        f"this system's parser was in a folder named {Path(model).name.rpartition('-')[0]}, which "
        f"cannot be found from here; name it with --parser {library}:FOLDER"
    )
