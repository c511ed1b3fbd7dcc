"""A request's arguments, which clients send as JSON, as a form or in the address."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect, Request

from fairseq_detg.server.refusal import (
    MAX_BODY_BYTES,
    MAX_TEXT_CHARACTERS,
    MAX_TEXTS,
    Refusal,
)

T = TypeVar("T")


class Upload(msgspec.Struct):
    name: str
    data: bytes


async def read_arguments(request: Request) -> dict[str, Any]:
    arguments: dict[str, Any] = dict(request.query_params) if request.scope["query_string"] else {}
    try:
        if request.headers.get("content-type", "").partition(";")[0].strip().endswith("json"):
            return arguments | msgspec.json.decode(await request.body(), type=dict[str, Any])
        if request.method == "POST":
            async with request.form(
                max_files=1, max_fields=20, max_part_size=MAX_BODY_BYTES
            ) as form:
                for name, value in form.items():
                    arguments[name] = (
                        await _upload(value) if isinstance(value, UploadFile) else value
                    )
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, ClientDisconnect) as error:
        raise Refusal(400, f"Invalid request: {error}") from error
    return arguments


async def _upload(file: UploadFile) -> dict[str, object]:
    return {"name": file.filename or "", "data": await file.read()}


def convert(arguments: Mapping[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(arguments, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal(400, f"Invalid request: {error}") from error


def check_size(texts: list[str]) -> None:
    if len(texts) > MAX_TEXTS or sum(map(len, texts)) > MAX_TEXT_CHARACTERS:
        limits = f"{MAX_TEXTS:,} texts and {MAX_TEXT_CHARACTERS:,} characters"
        raise Refusal(413, f"a request may have up to {limits}; send more as a file")
