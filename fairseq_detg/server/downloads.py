"""Translated files, which wait in memory until their client fetches them."""

import secrets
import time
from dataclasses import dataclass

from fairseq_detg.server.refusal import MAX_FILE_BYTES, Refusal

_SECONDS = 600
_MAX_BYTES, _MAX_FILES = 8 * MAX_FILE_BYTES, 1000


@dataclass
class Download:
    name: str
    data: bytes
    expiry: float
    is_fetched: bool = False


class Downloads:
    """Whoever has a file's random name may fetch it, as clients send no key for that."""

    def __init__(self) -> None:
        self._files: dict[str, Download] = {}

    def add(self, name: str, data: bytes) -> str:
        self._forget_old()
        if not self._has_room(len(data)):
            self._files = {k: each for k, each in self._files.items() if not each.is_fetched}
        if not self._has_room(len(data)):
            raise Refusal(429, "too many translated files are waiting; try again in some minutes")
        token = secrets.token_urlsafe()
        self._files[token] = Download(name, data, time.monotonic() + _SECONDS)
        return token

    def get(self, token: str) -> Download:
        self._forget_old()
        if token not in self._files:
            raise Refusal(404, f"there is no such file; each is kept for {_SECONDS // 60} minutes")
        self._files[token].is_fetched = True
        return self._files[token]

    def _has_room(self, size: int) -> bool:
        size += sum(len(each.data) for each in self._files.values())
        return not self._files or (size <= _MAX_BYTES and len(self._files) < _MAX_FILES)

    def _forget_old(self) -> None:
        now = time.monotonic()
        self._files = {token: each for token, each in self._files.items() if each.expiry > now}
