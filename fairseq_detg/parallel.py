"""Threads over a stream. They help because the core and torch release the GIL."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from fairseq_detg.errors import DetgError

T = TypeVar("T")
R = TypeVar("R")

# A thread that returns from search waits this long for its turn. Python's default is 5 ms.
SWITCH_SECONDS = 5e-4

_PAUSE_SECONDS = 0.02
_READ_AHEAD = 1024


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def shard_of(count: int, shard: int, shards: int) -> range:
    """Consecutive items, so that the shards' outputs only need joining."""
    if not 0 <= shard < shards:
        raise DetgError("--shard-id must be from 0 to one less than --num-shards")
    return range(count * shard // shards, count * (shard + 1) // shards)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def ordered_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Unlike `Executor.map`, this reads only a little ahead of what it has yielded."""
    items = iter(items)
    first = list(islice(items, min(threads, 2)))
    items = chain(first, items)
    if len(first) < 2:  # one thread or one item, for which a pool only costs time
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def bursts(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Cuts a stream wherever it pauses, so that what has come can be answered before more does."""
    waiting: queue.Queue[tuple[str, Any]] = queue.Queue(_READ_AHEAD)

    def read() -> None:
        try:
            for item in items:
                waiting.put(("item", item))
            waiting.put(("end", None))
        except Exception as error:
            waiting.put(("end", error))

    def rest_of_burst() -> Iterator[T]:
        while True:
            try:
                kind, value = waiting.get(timeout=_PAUSE_SECONDS)
            except queue.Empty:
                return
            if kind == "end":
                waiting.put((kind, value))
                return
            yield value

    threading.Thread(target=read, daemon=True).start()
    while (first := waiting.get())[0] != "end":
        yield chain([first[1]], rest_of_burst())
    if first[1]:
        raise first[1]
