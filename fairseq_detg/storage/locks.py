"""Keeps two commands from changing the same thing at once."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

logger = logging.getLogger(__name__)


@contextmanager
def locked(path: Path, title: str) -> Iterator[None]:
    """The system releases the lock when the process ends, even if it is killed."""
    lock = FileLock(path)
    with ExitStack() as held:
        try:
            held.enter_context(lock.acquire(blocking=False))
        except Timeout:
            logger.info("%s: waiting for another run", title)
            held.enter_context(lock.acquire())
        yield
