"""Translates on threads. Short texts that wait together go as one batch, which is quicker."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import NamedTuple, TypeVar

from fairseq_detg.documents.job import Job
from fairseq_detg.documents.prose import translate_prose_texts
from fairseq_detg.limits import BATCH_SIZE
from fairseq_detg.translator import Translator

T = TypeVar("T")

_SHORT = 1000  # characters


class _Request(NamedTuple):
    translator: Translator
    text: str
    reply: asyncio.Future[str]


class Workers:
    """Only the event loop calls this."""

    def __init__(self, threads: int) -> None:
        self._threads, self._busy, self._unanswered = threads, 0, 0
        # Long work has threads of its own, so that a sentence never waits behind a file.
        self._for_short, self._for_long = ThreadPoolExecutor(threads), ThreadPoolExecutor(threads)
        self._waiting: deque[_Request] = deque()

    async def run(self, work: Callable[[], T], size: int = 0) -> T:
        """`size` is the number of characters or bytes that it works on."""
        pool = self._for_long if size > _SHORT else self._for_short
        return await asyncio.get_running_loop().run_in_executor(pool, work)

    async def translate(self, translator: Translator, texts: list[str]) -> list[str]:
        if len(texts) != 1 or len(texts[0]) > _SHORT:
            return await self.run(lambda: _translate(translator, texts), sum(map(len, texts)))
        reply = asyncio.Future[str]()
        self._waiting.append(_Request(translator, texts[0], reply))
        self._unanswered += 1
        self._start()
        return [await reply]

    def _start(self) -> None:
        # One batch of nearly all clients would leave the other threads with single sentences.
        size = min(BATCH_SIZE, ceil(self._unanswered / self._threads))
        waiting = self._waiting
        while waiting and self._busy < self._threads:
            batch = [waiting.popleft()]
            while waiting and len(batch) < size and waiting[0].translator is batch[0].translator:
                batch.append(waiting.popleft())
            self._submit(batch)

    def _submit(self, batch: list[_Request]) -> None:
        def finish(done: asyncio.Future[list[str | Exception]]) -> None:
            self._busy -= 1
            self._start()
            self._unanswered -= len(batch)
            for request, result in zip(batch, done.result(), strict=True):
                if request.reply.done():  # its client has left
                    continue
                if isinstance(result, Exception):
                    request.reply.set_exception(result)
                else:
                    request.reply.set_result(result)

        self._busy += 1
        loop = asyncio.get_running_loop()
        loop.run_in_executor(self._for_short, _translate_batch, batch).add_done_callback(finish)


def _translate(translator: Translator, texts: list[str]) -> list[str]:
    return translate_prose_texts(texts, Job(translator, "the text"))


def _translate_batch(batch: list[_Request]) -> list[str | Exception]:
    """One client's failure must not reach another."""
    try:
        return [*_translate(batch[0].translator, [request.text for request in batch])]
    except Exception as error:
        return [error] if len(batch) == 1 else [_translate_batch([each])[0] for each in batch]
