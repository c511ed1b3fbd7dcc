"""Which files a run reads, and which parser it reads them with."""

from dataclasses import replace
from pathlib import Path

from fairseq_detg.corpus.folder import DataFolder, Form, SetFiles
from fairseq_detg.errors import FileError
from fairseq_detg.experiment.config import RunConfig
from fairseq_detg.parsing.parser import Parser, ParserName


def find_files(config: RunConfig) -> DataFolder:
    if config.data:
        found = DataFolder.scan(Path(config.data), config.source_lang, config.target_lang)
    else:
        source = Path(config.source)
        form: Form = "trees" if ".conllu" in source.suffixes else "text"
        found = DataFolder(SetFiles("train", source, [Path(config.target)], form=form))
    found = replace(
        found,
        arpa=Path(config.lm.arpa) if config.lm.arpa else found.arpa,
        monolingual=[Path(config.lm.text)] if config.lm.text else found.monolingual,
    )
    for path in filter(None, (*found.train.all(), found.arpa, *found.monolingual)):
        if not path.is_file():
            raise FileError(path, None, "there is no such file")
    if found.arpa and found.monolingual:
        cause = f"{found.arpa} replaces the language model, so this text would go unused"
        raise FileError(found.monolingual[0], None, cause)
    return found


def choose_parser(config: RunConfig, found: DataFolder) -> Parser | None:
    name = config.parser or ("stanza" if found.train.form != "trees" else "")
    for files in filter(None, (found.dev, *found.tests)):
        if files.form != "trees" and not name:
            cause = "name the parser that made the training trees, as in parser=stanza"
            raise FileError(files.source, None, f"this is not parsed; {cause}")
    return Parser(ParserName.of(name), config.source_lang) if name else None
