"""gettext's PO. Only the entries that were empty are written anew."""

import gettext
import re
from itertools import pairwise

import polib
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from fairseq_detg.documents.inline import Inline, Paragraph, as_string, text
from fairseq_detg.documents.job import Job, Translated
from fairseq_detg.errors import FileError
from fairseq_detg.text.bitext.po import parse_po, stated_language
from fairseq_detg.text.languages import Language

_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=\s*([^;]+)")
_LINE_BREAKS = re.compile(r"(\s*\n\s*)")
_NOTE = "detg: "


def translate_po(data: bytes, job: Job) -> bytes:
    mark, source = job.decode(data)
    newline = "\r\n" if "\r\n" in source else "\n"
    lines = source.replace("\r\n", "\n").split("\n")
    catalogue = parse_po(lines, job.name)
    if (stated := stated_language(catalogue)) and not job.target.closeness(Language.of(stated)):
        raise FileError(
            job.name, None, f"its language is {stated}, and the system writes {job.target.tag}"
        )
    header = dict(catalogue.metadata)
    _complete_header(catalogue, job.target)

    empty = [e for e in catalogue if not (e.obsolete or e.msgstr or any(e.msgstr_plural.values()))]
    sources = [message for entry in empty for message in (entry.msgid, entry.msgid_plural)]
    results = job.translate(list(map(_inlines, sources)), trace=True)
    count, singular = _plural_forms(catalogue, job)
    for entry, one, several in zip(empty, results[::2], results[1::2], strict=True):
        if entry.msgid_plural:
            forms = (one if k == singular and count > 1 else several for k in range(count))
            entry.msgstr_plural = {k: as_string(form.inlines) for k, form in enumerate(forms)}
        else:
            entry.msgstr = as_string(one.inlines)
        note = _NOTE + " ".join(Translated([], one.found + several.found).note().split())
        entry.tcomment = "\n".join(filter(None, [entry.tcomment, note]))
        entry.flags = list(dict.fromkeys(["fuzzy", *entry.flags]))

    changed = {id(entry) for entry in empty}
    starts = [max(entry.linenum or 0, 1) - 1 for entry in catalogue]
    blocks = [lines[start:end] for start, end in pairwise([0, *starts, len(lines)])]
    if catalogue.metadata != header:
        blocks[0] = _with_header(blocks[0], catalogue)
    for number, entry in enumerate(catalogue, 1):
        if id(entry) in changed:
            blocks[number] = [*str(entry).rstrip("\n").split("\n"), *_blank_end(blocks[number])]
    return (mark + newline.join(line for block in blocks for line in block)).encode()


def _inlines(message: str) -> Paragraph:
    parts = enumerate(_LINE_BREAKS.split(message))
    return [Inline("break", part) if k % 2 else text(part) for k, part in parts]


def _complete_header(catalogue: polib.POFile, target: Language) -> None:
    """A template has none of these yet."""
    fields = catalogue.metadata
    if not stated_language(catalogue):
        fields["Language"] = target.tag.replace("-", "_")
    if "utf-8" not in fields.get("Content-Type", "").lower():
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    has_plurals = "Plural-Forms" in fields or any(entry.msgid_plural for entry in catalogue)
    if has_plurals and not _PLURAL_FORMS.search(fields.get("Plural-Forms", "")):
        try:
            fields["Plural-Forms"] = get_plural(target.code).plural_forms
        except (UnknownLocaleError, ValueError):
            fields["Plural-Forms"] = get_plural("en").plural_forms  # as gettext assumes


def _plural_forms(catalogue: polib.POFile, job: Job) -> tuple[int, int]:
    """How many there are, and which is that of the number one."""
    if not (stated := _PLURAL_FORMS.search(catalogue.metadata.get("Plural-Forms", ""))):
        return 1, 0
    try:
        return int(stated[1]), gettext.c2py(stated[2])(1)  # which accepts only arithmetic
    except (ValueError, ArithmeticError) as error:
        raise FileError(job.name, None, f"the header's Plural-Forms is wrong: {error}") from error


def _with_header(block: list[str], catalogue: polib.POFile) -> list[str]:
    """Its comments stay, but for the flag that makes gettext pass over a template's header."""
    comments = [line for line in block if line.startswith("#") and line.strip() != "#, fuzzy"]
    entry = catalogue.metadata_as_entry()
    entry.flags = []
    return [*comments, *str(entry).split("\n")]


def _blank_end(block: list[str]) -> list[str]:
    """With any comments that belong to no entry."""
    last = max(
        k for k, line in enumerate(block) if line.strip() and not line.lstrip().startswith("#")
    )
    return block[last + 1 :]
