"""`detg serve`."""

import logging
import os
import socket
from argparse import Namespace

import uvicorn

from fairseq_detg.errors import DetgError, FileError
from fairseq_detg.server.api import make_app
from fairseq_detg.server.guard import is_loopback
from fairseq_detg.text.lines import read_lines
from fairseq_detg.translator import Translator

logger = logging.getLogger(__name__)

_KEY_VARIABLE = "DETG_API_KEY"
_MIN_KEY_CHARACTERS = 16
_MAX_CONNECTIONS = 1000


def serve(args: Namespace) -> None:
    key = _key(args)
    if args.glossary and len(args.systems) > 1:
        raise DetgError("--glossary is for one pair of languages, so it needs a single system")
    options = {"parser": args.parser, "glossary": args.glossary, "check_tags": False}
    translators = [Translator.load(path, **options) for path in args.systems]
    for translator in translators:
        translator.translate(["a 1"])  # loads the parser, or says that there is none
    hosts = [args.host, *args.allow_host, *[socket.gethostname()] * (not is_loopback(args.host))]
    origins = [origin.rstrip("/") for origin in args.allow_origin]
    app = make_app(translators, args.threads, key, hosts, origins)

    family = socket.AF_INET6 if ":" in args.host else socket.AF_INET
    try:
        listener = socket.create_server((args.host, args.port), family=family)
    except OSError as error:
        raise DetgError(
            f"cannot listen on {args.host}, port {args.port}: {error.strerror}"
        ) from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{args.host}]" if ":" in args.host else args.host
    logger.info("serving on http://%s:%d", name, listener.getsockname()[1])
    # The parsers of forms log what they cannot read, and an address may hold text.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        limit_concurrency=_MAX_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])


def _key(args: Namespace) -> str:
    """Never an argument, which other users of the machine can see."""
    key = os.environ.get(_KEY_VARIABLE, "")
    if args.key_file and not (key := "".join(read_lines(args.key_file)).strip()):
        raise FileError(args.key_file, None, "it holds no key")
    if not is_loopback(args.host) and len(key) < _MIN_KEY_CHARACTERS:
        raise DetgError(
            f"others can reach {args.host or 'every address'}, so it needs a key of at least "
            f"{_MIN_KEY_CHARACTERS} characters: set {_KEY_VARIABLE}, or give --key-file"
        )
    return key
