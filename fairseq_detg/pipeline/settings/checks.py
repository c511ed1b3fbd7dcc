"""What can be known to be wrong with a run's settings before its first stage."""

import re

from fairseq_detg.decoder.features import FEATURES
from fairseq_detg.decoder.scorers import SCORERS
from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.parsing.line_parser import LineParser, ParserName
from fairseq_detg.pipeline.settings.schema import NMT_FILES, Preset, RunConfig
from fairseq_detg.pipeline.training_config import check_training, count_gpus
from fairseq_detg.text.languages import Language


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise DetgError(
            f"{name!r}: system.name and other names may hold only letters, digits and _ . + -"
        )


def check_config(config: RunConfig) -> None:
    """The checks that need nothing but the settings."""
    _check_system(config.system)
    for key in ("source_lang", "target_lang"):
        try:
            Language.parse(getattr(config, key))
        except DetgError as error:
            raise DetgError(f"{key}: {error}") from error
    columns = config.columns
    if columns and not (len(set(columns)) == len(columns) == 2 and min(columns) > 0):
        raise DetgError("columns must be two column numbers, as in columns=[2,1]")
    if 0 < len(config.rescoring.files()) < len(NMT_FILES):
        raise DetgError(f"rescoring needs all of these: {', '.join(NMT_FILES)}")
    if [*map(bool, (config.data, config.source, config.target))] not in ([1, 0, 0], [0, 1, 1]):
        raise DetgError("either data=FOLDER is needed, or both source=FILE and target=FILE")
    if not config.work_dir:
        raise DetgError("work_dir=FOLDER is needed")


def check_machine(config: RunConfig, gpus: int) -> None:
    """The checks that need this machine's files, packages or GPUs."""
    for path in config.rescoring.files().values():
        if not path.is_file():
            raise FileError(path, None, "there is no such file")
    if config.parser:
        LineParser(ParserName.of(config.parser), config.source_lang).check()
    if gpus > 0:
        count_gpus(gpus)
    for scorer in config.system.scorers:
        group = SCORERS[scorer].config_group
        if "model" not in getattr(config, group):
            raise DetgError(f"the scorer {scorer} needs the settings {group}.model")
        check_training(config.training_of(scorer), gpus)


def _check_system(system: Preset) -> None:
    check_name(system.name)
    if not system.features and not system.scorers:
        raise DetgError("system.features is empty, so nothing would choose among translations")
    for feature in system.features:
        if (grammar := FEATURES[feature].grammar or system.grammar) != system.grammar:
            raise DetgError(
                f"system.features: {feature} needs the grammar {grammar}, not {system.grammar}"
            )
    counting = [feature for feature in system.features if FEATURES[feature].counts_words]
    if len(counting) > 1:
        raise DetgError(f"system.features may hold only one of {', '.join(counting)}")
