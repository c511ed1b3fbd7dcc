"""A request's arguments, which clients send as JSON, as a form or in the address."""

import asyncio
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect, Request

from fairseq_detg.server.refusal import (
    MAX_BODY_BYTES,
    MAX_TEXT_CHARACTERS,
    MAX_TEXTS,
    MAX_UPLOAD_SECONDS,
    Refusal,
)

T = TypeVar("T")

_MAX_FIELDS = 20
_BAD_BODY = ValueError, msgspec.DecodeError, RecursionError, ClientDisconnect
_JSON = msgspec.json.Decoder(dict[str, Any])


class Upload(msgspec.Struct):
    name: str
    data: bytes


async def read_arguments(request: Request) -> dict[str, Any]:
    """Leaves out a null, which some clients send for an argument that they do not set."""
    try:
        arguments = _form(request.scope["query_string"])
        # Otherwise clients that stall would keep their places in the queue for ever.
        arguments |= await asyncio.wait_for(_read_body(request), MAX_UPLOAD_SECONDS)
    except asyncio.TimeoutError as error:
        raise Refusal(408, f"a request must arrive in {MAX_UPLOAD_SECONDS} seconds") from error
    except UnicodeError as error:
        raise Refusal(400, "Invalid request: it is not UTF-8") from error
    except _BAD_BODY as error:
        raise Refusal(400, f"Invalid request: {error}") from error
    return {name: value for name, value in arguments.items() if value is not None}


async def _read_body(request: Request) -> dict[str, Any]:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind.endswith("json"):
        return _JSON.decode(await request.body())
    if kind != "multipart/form-data":
        return _form(await request.body())
    limits = {"max_files": 1, "max_fields": _MAX_FIELDS, "max_part_size": MAX_BODY_BYTES}
    async with request.form(**limits) as form:
        return {
            name: await _upload(value) if isinstance(value, UploadFile) else value
            for name, value in form.items()
        }


def _form(data: bytes) -> dict[str, Any]:
    """Starlette takes bytes that are not escaped, as `curl -d` sends them, for Latin-1."""
    if not data:
        return {}
    fields = parse_qsl(data.decode(), True, errors="strict", max_num_fields=_MAX_FIELDS)
    return {name: value for name, value in fields if value or name in ("q", "s")}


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
