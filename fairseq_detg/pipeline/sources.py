"""Which files a run reads, and which parser it reads them with."""

import glob
import logging
import os
from dataclasses import replace
from pathlib import Path

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.parsing.base import NoModelError
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.pipeline.settings.schema import RunConfig
from fairseq_detg.training.corpus.file_names import NameReader
from fairseq_detg.training.corpus.folder import DataFolder, Form, SetFiles

logger = logging.getLogger(__name__)


def find_files(config: RunConfig) -> DataFolder:
    if listed := _listed(config.data):
        found = DataFolder.of_tables(listed)
    elif config.data:
        found = DataFolder.scan(Path(config.data), config.source_lang, config.target_lang)
    else:
        found = DataFolder(_two_files(config))
    found = _with_lm_settings(config, found)
    for path, use in found.uses():
        if path not in found.ignored and not path.is_file():
            raise FileError(path, None, "there is no such file")
        logger.info("%s: %s", path, use)
    if found.arpa and found.monolingual:
        cause = f"{found.arpa} replaces the language model, so this text would go unused"
        raise FileError(found.monolingual[0], None, cause)
    return found


def _listed(data: str) -> list[Path]:
    """The files of [A,B] or of a pattern with *, unless a file has that very name."""
    if not data or Path(data).exists():
        return []
    is_list = data.startswith("[") and data.endswith("]")
    if not is_list and "*" not in data:
        return []
    paths: list[Path] = []
    for item in map(str.strip, data[1:-1].split(",") if is_list else [data]):
        name = os.path.expanduser(item.strip("'\""))
        matches = glob.glob(glob.escape(name).replace("[*]", "*"))
        paths += map(Path, sorted(matches) or [name])
    return list(dict.fromkeys(paths))


def _two_files(config: RunConfig) -> SetFiles:
    source, target = Path(config.source), Path(config.target)
    names = NameReader(config.source_lang, config.target_lang)
    if (names.sides_named(source), names.sides_named(target)) == ({"target"}, {"source"}):
        cause = (
            f"source and target are swapped: by their names, this file is {config.target_lang} "
            f"and {target.name} is {config.source_lang}; exchange the files, or source_lang and "
            "target_lang"
        )
        raise FileError(source, None, cause)
    form: Form = "trees" if ".conllu" in map(str.lower, source.suffixes) else "text"
    return SetFiles("train", source, [target], form=form)


def _with_lm_settings(config: RunConfig, found: DataFolder) -> DataFolder:
    arpa = Path(config.lm.arpa) if config.lm.arpa else found.arpa
    monolingual = [Path(config.lm.text)] if config.lm.text else found.monolingual
    replaced = filter(None, (found.arpa, *found.monolingual))
    unused = found.ignored | dict.fromkeys(replaced, "a setting names another file in its place")
    ignored = {path: reason for path, reason in unused.items() if path not in (arpa, *monolingual)}
    return replace(found, arpa=arpa, monolingual=monolingual, ignored=ignored)


def choose_parser(config: RunConfig, found: DataFolder) -> LineParser | None:
    name = config.parser or (_default_parser(config) if found.train.form != "trees" else "")
    for files in filter(None, (found.dev, *found.tests)):
        if files.form != "trees" and not name and not config.system.distil_parser:
            cause = "name the parser that made the training trees, as in parser=stanza"
            raise FileError(files.source, None, f"this is not parsed; {cause}")
    if not name:
        return None
    parser, preset = LineParser(ParserName.of(name), config.source_lang), config.system
    if preset.grammar != "spans" and not parser.implementation.finds_syntax:
        raise DetgError(
            f"system={preset.name} needs dependency trees for its grammar, {preset.grammar}, and "
            f"parser={name} makes none; use system=fast or system=best, or else supply trees or "
            f"name a parser for {config.source_lang!r}"
        )
    return parser


def _default_parser(config: RunConfig) -> str:
    name, language = config.system.default_parser, config.source_lang
    try:
        LineParser(ParserName.of(name), language).check()
    except NoModelError:
        logger.info("%s has no models for %r, so this run uses parser=none", name.title(), language)
        return "none"
    return name
