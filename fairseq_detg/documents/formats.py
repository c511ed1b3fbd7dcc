"""The formats of documents, by name and by suffix. Each one's code is loaded when it is needed."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_DOCUMENT_BYTES

if TYPE_CHECKING:
    from fairseq_detg.documents.job import Job

FORMATS = {
    "html": ("html:translate_html", ".html .htm .xhtml"),
    "markdown": ("markdown:translate_markdown", ".md .markdown"),
    "srt": ("subtitles:translate_srt", ".srt"),
    "vtt": ("subtitles:translate_vtt", ".vtt"),
    "po": ("po:translate_po", ".po .pot"),
    "xliff": ("xliff:translate_xliff", ".xlf .xliff"),
    "docx": ("docx:translate_docx", ".docx"),
    "prose": ("prose:translate_prose", ""),
}
SUFFIXES = {suffix: name for name, (_, own) in FORMATS.items() for suffix in own.split()}


def format_of(path: Path) -> str | None:
    plain = path.with_suffix("") if path.suffix.lower() in (".gz", ".xz") else path
    return SUFFIXES.get(plain.suffix.lower())


def translate_document(data: bytes, form: str, job: "Job") -> bytes:
    if len(data) > MAX_DOCUMENT_BYTES:
        raise FileError(job.name, None, f"a document may have up to {MAX_DOCUMENT_BYTES >> 20} MB")
    result: bytes = pkgutil.resolve_name(f"{__package__}.{FORMATS[form][0]}")(data, job)
    return result
