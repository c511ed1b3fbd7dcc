"""The log on standard error, for the command and for the jobs that a launcher starts elsewhere."""

import logging


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    # Hydra's launchers say which variant of a sweep is starting.
    for name in ("fairseq_detg", "hydra._internal.core_plugins", "hydra_plugins"):
        logging.getLogger(name).setLevel(logging.INFO)
