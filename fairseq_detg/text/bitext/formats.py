"""Tells a file of pairs by its name."""

from pathlib import Path

from fairseq_detg.text.lines import COMPRESSED

_FORMATS = {
    **{suffix: suffix for suffix in ("tmx", "tbx", "po", "xlsx", "jsonl", "zip", "csv", "tsv")},
    **dict.fromkeys(("xlf", "xliff", "sdlxliff", "mqxliff", "mxliff"), "xliff"),
    **dict.fromkeys(("json", "ndjson"), "jsonl"),
}


def format_of(path: Path) -> str | None:
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
    return _FORMATS.get(plain.suffix.lower()[1:])
