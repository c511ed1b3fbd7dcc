"""A request that is not served, and the limits past which that is so."""

MAX_TEXT_CHARACTERS = 100_000  # in one request
MAX_TEXTS = 1000
MAX_BODY_BYTES = 1 << 21
MAX_FILE_BYTES = 20 << 20
MAX_UPLOAD_SECONDS = 120
MAX_ALTERNATIVES = 10
MAX_WAITING = 128  # requests, which include those that are being served


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
