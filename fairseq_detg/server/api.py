"""The server's routes. Names and shapes are LibreTranslate's, where it has the route."""

import os
import secrets
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from importlib.resources import files
from pathlib import PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Meta, Struct
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from fairseq_detg.documents.formats import SUFFIXES, translate_document
from fairseq_detg.documents.html import translate_fragments
from fairseq_detg.documents.job import Job
from fairseq_detg.errors import FileError
from fairseq_detg.server.arguments import Upload, check_size, convert, read_arguments
from fairseq_detg.server.downloads import Downloads
from fairseq_detg.server.guard import Guard
from fairseq_detg.server.refusal import MAX_ALTERNATIVES, MAX_TEXT_CHARACTERS, Refusal
from fairseq_detg.server.systems import Systems, codes_of, familiarity
from fairseq_detg.server.words import explain_text
from fairseq_detg.server.workers import Workers
from fairseq_detg.translator import Translator

T = TypeVar("T")
Handler = Callable[[dict[str, Any], Request], Awaitable[object]]

_FILE_FORMATS = {**SUFFIXES, ".txt": "prose"}
_PAGE = {"/": "index.html", "/page.css": "page.css", "/page.js": "page.js"}
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


class _Pair(Struct):
    source: str
    target: str


class _Translate(_Pair):
    q: str | list[str]
    format: Literal["text", "html", ""] = "text"
    alternatives: Annotated[int, Meta(ge=0, le=MAX_ALTERNATIVES)] = 0


class _File(_Pair):
    file: Upload


class _Detect(Struct):
    q: str


class _Explain(_Pair):
    q: str


class _Learn(_Explain):
    s: str  # the right translation, as in LibreTranslate's /suggest


class _Undo(_Pair):
    number: Annotated[int, Meta(ge=1, le=2**62)]


def make_app(
    translators: Sequence[Translator],
    threads: int,
    key: str = "",
    hosts: Collection[str] = (),
    origins: Collection[str] = (),
) -> ASGIApp:
    api = _Api(Systems(translators), Workers(threads), key)
    posts = ("translate", "translate_file", "detect", "explain", "learn", "undo", "corrections")
    routes = [Route(f"/{name}", api.keyed(getattr(api, name)), methods=["POST"]) for name in posts]
    routes += [Route(path, _static(name)) for path, name in _PAGE.items()]
    routes += [
        Route("/languages", api.languages, methods=["GET", "POST"]),
        Route("/frontend/settings", api.settings),
        Route("/download_file/{token}/{name}", api.download_file),
        Route("/health", api.health),
    ]
    guarded = Guard(Router(routes, redirect_slashes=False, default=_not_found), hosts, origins)
    if not origins:
        return guarded
    return CORSMiddleware(
        guarded, [*origins], allow_methods=["POST"], allow_headers=["Authorization"]
    )


class _Api:
    def __init__(self, systems: Systems, workers: Workers, key: str) -> None:
        self._systems, self._workers, self._key = systems, workers, key
        self._downloads = Downloads()

    def keyed(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            arguments = await read_arguments(request)
            bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
            given = str(arguments.get("api_key") or bearer)
            if self._key and not secrets.compare_digest(given.encode(), self._key.encode()):
                raise Refusal(403, "Invalid API key")
            return _json(await handler(arguments, request))

        return endpoint

    async def translate(self, arguments: dict[str, Any], _: Request) -> object:
        asked = convert(arguments, _Translate)
        texts = [asked.q] if isinstance(asked.q, str) else asked.q
        check_size(texts)
        translator = self._systems.find(asked.source, asked.target, " ".join(texts))
        size = sum(map(len, texts))
        if asked.format == "html":
            job = Job(translator, "the text")
            best = await self._workers.run(lambda: translate_fragments(texts, job), size)
        else:
            best = await self._workers.translate(translator, texts)
        reply: dict[str, Sequence[object]] = {"translatedText": best}
        if asked.alternatives:
            count = asked.alternatives * (asked.format != "html")
            others = map(partial(_alternatives, translator, count), texts, best)
            reply["alternatives"] = await self._workers.run(lambda: list(others), size * count)
        if asked.source == "auto":
            reply["detectedLanguage"] = [
                {
                    "language": codes_of(translator)[0],
                    "confidence": round(100 * familiarity(translator, text)),
                }
                for text in texts
            ]
        return {name: own[0] for name, own in reply.items()} if isinstance(asked.q, str) else reply

    async def translate_file(self, arguments: dict[str, Any], request: Request) -> object:
        asked = convert(arguments, _File)
        name, data = PurePosixPath(PureWindowsPath(asked.file.name).name), asked.file.data
        if not (form := _FILE_FORMATS.get(name.suffix.lower())):
            raise Refusal(400, f"Invalid request: the file must end in {' '.join(_FILE_FORMATS)}")
        translator = self._systems.find(asked.source, asked.target)
        job = Job(translator, name.name)
        translated = await self._workers.run(lambda: translate_document(data, form, job), len(data))
        new = f"{name.stem}.{codes_of(translator)[1]}{name.suffix}"
        path = f"download_file/{self._downloads.add(new, translated)}/{quote(new, safe='')}"
        return {
            "translatedFileUrl": f"{request.base_url}{path}",
            "review": list(job.summary.lines()),
        }

    async def download_file(self, request: Request) -> Response:
        file = self._downloads.get(request.path_params["token"])
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        }
        return Response(file.data, headers=headers, media_type="application/octet-stream")

    async def detect(self, arguments: dict[str, Any], _: Request) -> object:
        return self._systems.detect(convert(arguments, _Detect).q)

    async def explain(self, arguments: dict[str, Any], _: Request) -> object:
        asked = convert(arguments, _Explain)
        check_size([asked.q])
        translator = self._systems.find(asked.source, asked.target, asked.q)
        calibration = translator.decoder.system.calibration
        sentences = await self._workers.run(lambda: explain_text(translator, asked.q), len(asked.q))
        return {"sentences": sentences, "lowConfidence": calibration and calibration.low}

    async def learn(self, arguments: dict[str, Any], _: Request) -> object:
        asked = convert(arguments, _Learn)
        translator = self._systems.find(asked.source, asked.target, asked.q)
        (number,) = await self._in_store(
            translator, lambda: translator.learn([(asked.q, asked.s)], "the text")
        )
        return {"number": number}

    async def undo(self, arguments: dict[str, Any], _: Request) -> object:
        asked = convert(arguments, _Undo)
        translator = self._systems.find(asked.source, asked.target)
        await self._in_store(translator, lambda: translator.undo(asked.number))
        return {"number": asked.number}

    async def corrections(self, arguments: dict[str, Any], _: Request) -> object:
        asked = convert(arguments, _Pair)
        translator = self._systems.find(asked.source, asked.target)
        return [each._asdict() for each in await self._in_store(translator, translator.corrections)]

    async def _in_store(self, translator: Translator, work: Callable[[], T]) -> T:
        """A client is not told where the system's folder is."""
        try:
            return await self._workers.run(work)
        except FileError as error:
            raise Refusal(400, str(error).removeprefix(f"{translator.folder}{os.sep}")) from error

    async def languages(self, _: Request) -> Response:
        return _json(self._systems.languages())

    async def settings(self, _: Request) -> Response:
        languages: list[Any] = self._systems.languages()
        source = next(each for each in languages if each["targets"])
        target = next(each for each in languages if each["code"] == source["targets"][0])
        return _json(
            {
                "apiKeys": bool(self._key),
                "keyRequired": bool(self._key),
                "charLimit": MAX_TEXT_CHARACTERS,
                "filesTranslation": True,
                "suggestions": False,
                "supportedFilesFormat": list(_FILE_FORMATS),
                "language": {"source": source, "target": target},
            }
        )

    async def health(self, _: Request) -> Response:
        return _json({"status": "ok"})


def _alternatives(translator: Translator, count: int, text: str, best: str) -> list[str]:
    """Only a text of one sentence has any."""
    if not count or not Job(translator, "the text").is_one_sentence(text):
        return []
    (found,) = translator.nbest([text], count + 1)
    return [each for each in dict.fromkeys(map(translator.finish, found)) if each != best][:count]


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    raise Refusal(404, "there is no such route")


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")


def _static(name: str) -> Callable[[Request], Awaitable[Response]]:
    content = (files(__package__) / "page" / name).read_bytes()

    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])

    return endpoint
