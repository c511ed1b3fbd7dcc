"""`detg run --multirun`: Hydra's sweeper and launchers, with one system for each variant."""

import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from fairseq_detg.errors import DetgError
from fairseq_detg.experiment.config import RunConfig
from fairseq_detg.experiment.config_file import read_overrides
from fairseq_detg.experiment.config_loading import bad_setting, finish_config, split_overrides
from fairseq_detg.experiment.digests import digest_of
from fairseq_detg.experiment.run import Run

_MAX_NAME = 120


def sweep(given: Sequence[str], file: Path | None) -> None:
    stored = [override for override, _ in read_overrides(file)] if file else []
    paths, overrides = split_overrides([*stored, *given])
    if not paths.get("work_dir"):
        raise DetgError("work_dir=FOLDER is needed")
    # Through the environment, since Hydra's grammar cannot hold every path.
    logs = Path(paths["work_dir"], "sweeps", f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{os.getpid()}")
    os.environ.update(DETG_SWEEP_DIR=str(logs.absolute()), HYDRA_FULL_ERROR="1")
    own = ["hydra.sweep.dir=${oc.env:DETG_SWEEP_DIR}", "hydra.job.name=detg"]
    arguments = sys.argv
    try:
        parsed = OverridesParser.create().parse_overrides(overrides)
        swept = [each.key_or_group for each in parsed if each.is_sweep_override()]

        def job(composed: DictConfig) -> None:
            config = finish_config(composed, paths)
            Run(_named(config, HydraConfig.get().overrides.task, swept)).execute()

        sys.argv = ["detg", "--multirun", *own, *overrides]
        hydra.main("pkg://fairseq_detg.conf", "run", version_base="1.3")(job)()
    except (HydraException, OmegaConfBaseException) as error:
        raise bad_setting(error) from error
    finally:
        sys.argv = arguments


def _named(config: RunConfig, overrides: Sequence[str], swept: Sequence[str]) -> RunConfig:
    """As in debt+search.beam-50."""
    for override in overrides:
        key, _, value = override.lstrip("+").partition("=")
        names_itself = key == "system.name" or (key == "system" and value == config.system.name)
        if key in swept and not names_itself:
            plain = re.sub(r"[^\w.-]", "_", value)
            config.system.name += f"+{key}-{plain}" + f".{digest_of(value)[:4]}" * (plain != value)
    if len(config.system.name) > _MAX_NAME:
        config.system.name = f"{config.system.name[:_MAX_NAME]}.{digest_of(config.system.name)[:8]}"
    return config
