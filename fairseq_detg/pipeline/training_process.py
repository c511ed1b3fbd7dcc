"""`fairseq-hydra-train` as a child process that does not outlive its parent."""

import os
import sys
import threading

from fairseq_cli.hydra_train import cli_main

import fairseq_detg.plugin  # noqa: F401


def _exit_with_parent() -> None:
    """The parent holds standard input open. An orphan would write into the next run's folder."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    cli_main()
