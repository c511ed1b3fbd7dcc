"""gettext's PO. Only the entries that were empty are written anew."""

import gettext
import re
from bisect import bisect_left
from collections.abc import Iterator

import polib
import regex
from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from fairseq_detg.documents.inline import Inline, Paragraph, as_string, text
from fairseq_detg.documents.job import Job, Translated
from fairseq_detg.documents.po_lines import Place, field, filled, find_places
from fairseq_detg.errors import FileError
from fairseq_detg.text.bitext.po import parse_po, stated_language
from fairseq_detg.text.languages import Language

_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=\s*([^;]+)")
_LAYOUT = re.compile(r"((?<!\s)\s*[\n\r\v\f]\s*|\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f])")
# A menu's mark for its key, as in _Open, &File and ~Save.
_ACCELERATOR = regex.compile(r"(?<!\S)[_&~](?=\p{Lu}\p{Ll}+(?![\w;~]))")
_FIRST_LETTER = regex.compile(r"(?<!\S)(?=[\p{Latin}\p{Cyrillic}\p{Greek}])")
_NOTE = "detg: "


def translate_po(data: bytes, job: Job) -> bytes:
    mark, source = job.decode(data)
    newline = "\r\n" if "\r\n" in source else "\n"
    lines = source.replace("\r\n", "\n").split("\n")
    catalogue = parse_po(lines, job.name)
    header = dict(catalogue.metadata)
    entries = [entry for entry in catalogue if not entry.obsolete]
    empty = [entry for entry in entries if not (entry.msgstr or any(entry.msgstr_plural.values()))]
    _settle_language(catalogue, len(empty) == len(entries), job)
    _complete_header(catalogue, job.target)

    places = find_places(lines)
    ends = [place.end for place in places]
    indices = {id(entry): bisect_left(ends, entry.linenum or 0) for entry in entries}
    changes = []
    for entry, (targets, note) in zip(empty, _translations(empty, catalogue, job), strict=True):
        place = places[indices[id(entry)]]
        changes.append((place.comments, place.end, filled(lines, place, targets, note)))
    if catalogue.metadata != header:
        others = sorted({*range(len(places))} - {*indices.values()})
        changes.append(_new_header(lines, places[others[0]] if others else None, catalogue))

    written, done = [], 0
    for start, end, new in sorted(changes):
        written += [*lines[done:start], *new]
        done = end
    return (mark + newline.join([*written, *lines[done:]])).encode()


def _translations(
    entries: list[polib.POEntry], catalogue: polib.POFile, job: Job
) -> Iterator[tuple[dict[str, str], str]]:
    """For each, its strings by keyword, and a note for the reviewer."""
    sources = [message for entry in entries for message in (entry.msgid, entry.msgid_plural)]
    results = job.translate(list(map(_inlines, sources)), trace=True)
    count, singular = _plural_forms(catalogue, job)
    for entry, one, several in zip(entries, results[::2], results[1::2], strict=True):
        first, other = _written(one, entry.msgid), _written(several, entry.msgid_plural)
        forms = {
            f"msgstr[{k}]": first if k == singular and count > 1 else other for k in range(count)
        }
        note = _NOTE + Translated([], one.found + several.found).note()
        yield (forms if entry.msgid_plural else {"msgstr": first}), note


def _inlines(message: str) -> Paragraph:
    if len(_ACCELERATOR.findall(message)) == 1:
        message = _ACCELERATOR.sub("", message)
    return [
        Inline("break" if part.isspace() else "point", part) if k % 2 else text(part)
        for k, part in enumerate(_LAYOUT.split(message))
    ]


def _written(new: Translated, source: str) -> str:
    """A script that has no keys of its own shows the source's key in brackets."""
    message, marks = as_string(new.inlines), list(_ACCELERATOR.finditer(source))
    if len(marks) != 1:
        return message
    if letter := _FIRST_LETTER.search(message):
        return message[: letter.start()] + marks[0][0] + message[letter.start() :]
    bare = message.rstrip()
    return f"{bare}({marks[0][0]}{source[marks[0].end()]}){message[len(bare) :]}"


def _settle_language(catalogue: polib.POFile, is_template: bool, job: Job) -> None:
    """Some templates name the language of their messages."""
    if not (stated := stated_language(catalogue)) or job.target.closeness(Language.of(stated)):
        return
    if not is_template or not job.source.closeness(Language.of(stated)):
        cause = f"its language is {stated}, and the system writes {job.target.tag}"
        raise FileError(job.name, None, cause)
    catalogue.metadata["Language"] = ""
    if "Plural-Forms" in catalogue.metadata:
        catalogue.metadata["Plural-Forms"] = ""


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


def _new_header(
    lines: list[str], old: Place | None, catalogue: polib.POFile
) -> tuple[int, int, list[str]]:
    """Its comments stay, but for the flag that makes gettext pass over a template's header."""
    fields = "".join(f"{key}: {value}\n" for key, value in catalogue.metadata.items())
    new = ['msgid ""', *field("msgstr", fields)]
    if old is None:
        return 0, 0, [*new, ""]
    comments = [line for line in lines[old.comments : old.source] if line.strip() != "#, fuzzy"]
    return old.comments, old.end, comments + new
