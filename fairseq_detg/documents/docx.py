"""Word's documents. Each paragraph's runs are made anew, and all other parts are copied."""

import copy
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple
from zipfile import ZipFile

from lxml import etree

from fairseq_detg.documents.groups import group
from fairseq_detg.documents.inline import Inline, Kind, Paragraph, text
from fairseq_detg.documents.job import Job
from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_DOCUMENT_BYTES
from fairseq_detg.text.archives import open_zip
from fairseq_detg.text.xml import XML_SPACE, Element, child, name_of, parse_xml, write_xml

_PARTS = re.compile(r"word/(document|header|footer|footnotes|endnotes|comments)[0-9]*\.xml")
_WRAPPERS = (
    "hyperlink",
    "ins",
    "moveTo",
    "smartTag",
    "customXml",
    "sdt",
    "sdtContent",
    "dir",
    "bdo",
)
_PROPERTIES = re.compile(r"\w*Pr")
_OUTDATED = ("proofErr", "lastRenderedPageBreak", "softHyphen")  # they describe the old text
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("tab", "ptab", "br", "cr"), "break"),
    **dict.fromkeys(("oMath", "fldSimple", "sym"), "literal"),
    **dict.fromkeys(("bookmarkStart", "bookmarkEnd", "del", "moveFrom", ""), "anchor"),
    **dict.fromkeys(("commentRangeStart", "commentRangeEnd", "commentReference"), "anchor"),
}
_FORMAT, _RAISED = "format", "sup"


class _Content(NamedTuple):
    """What a run holds, other than text."""

    element: Element
    run: Element


def translate_docx(data: bytes, job: Job) -> bytes:
    with open_zip(io.BytesIO(data), job.name, MAX_DOCUMENT_BYTES) as archive:
        members = [(member, archive.read(member)) for member in archive.infolist()]
    roots = {
        member.filename: parse_xml(content, f"{job.name}/{member.filename}")
        for member, content in members
        if _PARTS.fullmatch(member.filename)
    }
    if not roots:
        raise FileError(job.name, None, "this is not a Word document: it has no word/document.xml")
    _translate_descriptions([e for root in roots.values() for e in root.iter("{*}docPr")], job)
    paragraphs = [
        each for root in roots.values() for each in root.iter(etree.QName(root, "p").text)
    ]
    read = [_read(paragraph) for paragraph in paragraphs]
    results = job.translate([inlines for inlines, _ in read])
    for paragraph, (_, usual), new in zip(paragraphs, read, results, strict=True):
        if new.found and usual is not None:
            _write(paragraph, new.inlines, usual)

    output = io.BytesIO()
    with ZipFile(output, "w") as archive:
        for member, content in members:
            root = roots.get(member.filename)
            archive.writestr(member, content if root is None else write_xml(root, content))
    return output.getvalue()


def _translate_descriptions(pictures: list[Element], job: Job) -> None:
    places = [(each, key) for each in pictures for key in ("descr", "title") if each.get(key)]
    texts = job.translate_texts([picture.get(key, "") for picture, key in places])
    for (picture, key), new in zip(places, texts, strict=True):
        picture.set(key, new)


def _read(paragraph: Element) -> tuple[Paragraph, Element | None]:
    """Text in another format than most of the paragraph's is a pair. Also gives a usual run."""
    flat = list(_flattened(paragraph))
    sizes, runs = Counter[bytes](), dict[bytes, Element]()
    for inline, key, run in flat:
        if inline.kind == "text":
            sizes[key] += len(inline.value)
            runs.setdefault(key, run)
    usual = max(sizes, key=sizes.__getitem__, default=b"")
    inlines: list[Inline] = []
    for key, items in groupby(flat, lambda item: item[1] if item[0].kind == "text" else usual):
        own = [inline for inline, *_ in items]
        if key != usual:
            name = _RAISED if b"superscript" in key or b"subscript" in key else _FORMAT
            own = [Inline("open", runs[key], name), *own, Inline("close", None, name)]
        inlines += own
    return _with_fields_bound(inlines), runs.get(usual)


def _with_fields_bound(inlines: Paragraph) -> list[Inline]:
    """No word may get into a field's code, or into a result that Word computes, such as a page."""
    found: list[Inline] = []
    fields: list[tuple[int, bool]] = []  # where each open one starts, and whether it is a link
    for each in inlines:
        found.append(each)
        element = each.value.element if isinstance(each.value, _Content) else None
        if element is None or name_of(element) != "fldChar":
            continue
        step = element.get(etree.QName(element, "fldCharType").text)
        if step == "begin":
            fields.append((len(found) - 1, False))
        elif step == "separate" and fields:
            code = found[(start := fields[-1][0]) :]
            parts = (inline.value.element for inline in code if isinstance(inline.value, _Content))
            is_link = "".join(part.text or "" for part in parts).split()[:1] == ["HYPERLINK"]
            found[start:] = [group("open" if is_link else "point", code, "field")]
            fields[-1] = start, is_link
        elif step == "end" and fields:
            start, is_link = fields.pop()
            if is_link:
                found[-1] = group("close", [each], "field")
            else:
                has_text = any(inline.kind in ("text", "literal") for inline in found[start:])
                found[start:] = [group("literal" if has_text else "point", found[start:])]
    return found


def _flattened(parent: Element) -> Iterator[tuple[Inline, bytes, Element]]:
    """Each with the key of its format, and with the run that it is in."""
    for element in parent:
        name = name_of(element)
        if name == "r":
            key = _format_key(element)
            for inner in element:
                if (name := name_of(inner)) in ("t", "noBreakHyphen"):
                    yield text((inner.text or "") if name == "t" else "‑"), key, element
                elif name != "rPr" and name not in _OUTDATED:
                    yield Inline(_KINDS.get(name, "point"), _Content(inner, element)), key, element
        elif name in _WRAPPERS:
            yield Inline("open", element, name), b"", element
            yield from _flattened(element)
            yield Inline("close", None, name), b"", element
        elif not _PROPERTIES.fullmatch(name) and name not in _OUTDATED:
            yield Inline(_KINDS.get(name, "point"), element), b"", element


def _properties(run: Element) -> Element | None:
    """A copy, without what only tells the old text's language and script."""
    if (properties := child(run, "rPr")) is None:
        return None
    properties = copy.deepcopy(properties)
    for each in list(properties):
        if name_of(each) == "rFonts":
            each.attrib.pop(etree.QName(each, "hint").text, "")
        if name_of(each) in ("lang", "noProof") or (name_of(each) == "rFonts" and not each.attrib):
            properties.remove(each)
    return properties if len(properties) else None


def _format_key(run: Element) -> bytes:
    properties = _properties(run)
    return (
        b""
        if properties is None
        else repr([(e.tag, sorted(e.items())) for e in properties.iter()]).encode()
    )


def _write(paragraph: Element, inlines: Paragraph, usual: Element) -> None:
    """Elements are moved and not copied, as a text box among them has paragraphs of its own."""
    parents, runs = [_emptied(paragraph)], [usual]
    for each in inlines:
        if each.kind == "text":
            element = etree.SubElement(_run(parents[-1], runs[-1]), etree.QName(usual, "t").text)
            element.text = each.value
            element.set(XML_SPACE, "preserve")
        elif isinstance(each.value, _Content):
            _run(parents[-1], each.value.run).append(each.value.element)
        elif each.value is None:
            (runs if each.name in (_FORMAT, _RAISED) else parents).pop()
        elif each.name in (_FORMAT, _RAISED):
            runs.append(each.value)
        else:
            parents[-1].append(each.value)
            parents += [_emptied(each.value)] if each.kind == "open" else []


def _emptied(element: Element) -> Element:
    for inner in list(element):
        if not _PROPERTIES.fullmatch(name_of(inner)):
            element.remove(inner)
    return element


def _run(parent: Element, like: Element) -> Element:
    run = etree.SubElement(parent, like.tag)
    if (properties := _properties(like)) is not None:
        run.append(properties)
    return run
