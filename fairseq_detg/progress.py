"""Progress bars on standard error, for work that takes more than a few seconds."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


def _bar(title: str, **options: Any) -> Any:
    from tqdm import tqdm  # slow to import, and translating to a pipe shows no bar

    # A log file gets a line now and then, not ten a second.
    seconds = 0.2 if sys.stderr.isatty() else 20
    return tqdm(desc=title, leave=False, delay=max(seconds, 2), mininterval=seconds, **options)


def tracked(items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]:
    yield from _bar(title, iterable=items, total=total, unit="")


@contextmanager
def reporter(title: str) -> Iterator[Callable[[int, int], None]]:
    """A `report(done, total)` function, as the core's long jobs take it."""
    with _bar(title, unit="") as bar:

        def report(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report
