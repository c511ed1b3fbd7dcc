"""Translated files, which wait in memory until their client fetches them."""

import secrets
import time
from typing import NamedTuple

from fairseq_detg.server.refusal import MAX_FILE_BYTES, Refusal

_SECONDS = 600
_MAX_BYTES, _MAX_FILES = 8 * MAX_FILE_BYTES, 1000


class Download(NamedTuple):
    name: str
    data: bytes
    expiry: float


class Downloads:
    """Whoever has a file's random name may fetch it, as clients send no key for that."""

    def __init__(self) -> None:
        self._files: dict[str, Download] = {}

    def add(self, name: str, data: bytes) -> str:
        self._forget_old()
        size = len(data) + sum(len(each.data) for each in self._files.values())
        if self._files and (size > _MAX_BYTES or len(self._files) >= _MAX_FILES):
            raise Refusal(429, "too many translated files are waiting; try again in some minutes")
        self._files[token := secrets.token_urlsafe()] = Download(
            name, data, time.monotonic() + _SECONDS
        )
        return token

    def get(self, token: str) -> Download:
        self._forget_old()
        if token not in self._files:
            raise Refusal(404, f"there is no such file; each is kept for {_SECONDS // 60} minutes")
        return self._files[token]

    def _forget_old(self) -> None:
        now = time.monotonic()
        self._files = {token: each for token, each in self._files.items() if each.expiry > now}
