"""`detg run`: checks every job's settings, and then lets Hydra run or launch the jobs."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from fairseq_detg.errors import DetgError
from fairseq_detg.logs import start_logging
from fairseq_detg.pipeline.resources import launcher_resources
from fairseq_detg.pipeline.run import Run
from fairseq_detg.pipeline.settings.checks import check_machine
from fairseq_detg.pipeline.settings.composition import (
    LAUNCH,
    PRIMARY,
    Application,
    Composition,
    bad_settings,
)
from fairseq_detg.pipeline.settings.loading import preview, to_run_config
from fairseq_detg.pipeline.settings.schema import RunConfig
from fairseq_detg.pipeline.sources import choose_parser, find_files
from fairseq_detg.pipeline.sweep import named, swept_keys, variants


@dataclass
class Job:
    """Hydra's task function. A launcher may pickle it, and call it on another machine."""

    origin: Path  # where the command was typed
    swept: list[str]

    def __call__(self, settings: DictConfig) -> None:
        start_logging()
        os.chdir(self.origin)  # relative paths count from there, even with hydra.job.chdir
        overrides = cast(list[str], OmegaConf.to_container(HydraConfig.get().overrides.task))
        try:
            config = named(to_run_config(settings), overrides, self.swept)
            check_machine(config, config.gpus)
            Run(config).execute()
        except DetgError as error:
            # Its subclasses cannot be unpickled, which is how a launcher brings an error back.
            raise DetgError(str(error)) from error


def launch(composition: Composition) -> None:
    app, configs = composition.use(_checked)
    with bad_settings():
        if app.needs_launcher:
            _sweep(app, configs)
        else:
            _run(app)


def _checked(app: Application) -> tuple[Application, list[RunConfig]]:
    configs = variants(app) if app.needs_launcher else [preview(app.config)]
    for config in configs:
        # A cluster's GPUs cannot be seen from here, so there the job checks them.
        check_machine(config, config.gpus if _is_local(app) else 0)
        if app.needs_launcher:
            choose_parser(config, find_files(config))
    return app, configs


def _is_local(app: Application) -> bool:
    return bool(app.config.hydra.launcher._target_.endswith((".BasicLauncher", ".LocalLauncher")))


def _run(app: Application) -> None:
    job = Job(Path.cwd(), [])

    def task(settings: DictConfig) -> Exception | None:
        """Returns a failure, since Hydra would print all the overrides above its message."""
        try:
            job(settings)
        except (DetgError, OSError) as error:
            return error
        return None

    if app.config.hydra.run.dir != ".":
        app.loader.generate(LAUNCH, {})  # a folder that the user names gets Hydra's records
    if error := app.hydra.run(PRIMARY, task, app.overrides).return_value:
        raise error


def _sweep(app: Application, configs: list[RunConfig]) -> None:
    name = f"{time.strftime('%Y-%m-%d_%H-%M-%S')}_{os.getpid()}"
    folder = Path(configs[0].work_dir, "sweeps", name).absolute()
    launcher = app.config.hydra.launcher
    sweep = {"dir": str(folder).replace("${", r"\${")}
    resources = launcher_resources(launcher, configs)
    app.loader.generate(LAUNCH, {"hydra": {"sweep": sweep, "launcher": resources}})
    try:
        app.hydra.multirun(PRIMARY, Job(Path.cwd(), swept_keys(app)), app.overrides)
    except RuntimeError as error:
        # This is how submitit reports a missing sbatch, a refused job or a killed one.
        if "submitit" not in launcher._target_:
            raise
        raise DetgError(f"the launcher failed: {error}") from error
