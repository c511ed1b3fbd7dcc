"""XLIFF 1.2 and 2. Empty targets are filled, and marked for review."""

import copy
from collections.abc import Iterator

from lxml import etree

from fairseq_detg.documents.inline import Inline, Paragraph, text, unwrapped
from fairseq_detg.documents.job import Job, Translated
from fairseq_detg.errors import FileError
from fairseq_detg.text.bitext.entries import plain_text
from fairseq_detg.text.bitext.xliff import (
    LANGUAGE_ATTRIBUTES,
    SENTENCES,
    UNITS,
    language_holder,
    segments_of,
    stated_languages,
)
from fairseq_detg.text.languages import Language
from fairseq_detg.text.xml import XML_SPACE, Element, child, line_of, name_of, parse_xml, write_xml

_WRAPPERS = ("g", "pc", "mrk")
_OPENING, _CLOSING = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_PLACEHOLDERS = ("x", "ph")
_UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
_NEEDS_REVIEW = "detg:needs-review"
_LAYOUT_TYPES = ("lb", "pb", "fmt", "image", "x-")


def translate_xliff(data: bytes, job: Job) -> bytes:
    root = parse_xml(data, job.name)
    if name_of(root) != "xliff":
        raise FileError(job.name, line_of(root), f"expected <xliff>, found <{name_of(root)}>")
    empty = []
    for unit in root.iter(*(f"{{*}}{name}" for name in UNITS)):
        _settle_languages(unit, job)
        for segment in segments_of(unit):
            if gaps := _gaps(segment):
                empty.append((unit, segment, gaps))
    sources = [source for *_, gaps in empty for source, _ in gaps]
    paragraphs = [list(_inlines(source, _keeps_spaces(source))) for source in sources]
    results = iter(job.translate(paragraphs, trace=True))
    for unit, segment, gaps in empty:
        whole, found = _sibling(gaps[0][0], "target", child(segment, "target")), []
        for (_, target), new in zip(gaps, results, strict=False):
            _fill(whole if target is None else target, new.inlines)
            found += new.found
        _mark(unit, segment, whole, Translated([], found))
    return write_xml(root, data)


def _gaps(segment: Element) -> list[tuple[Element, Element | None]]:
    """Each source that has no translation yet, and where one belongs if that is not the target."""
    source, target = _source_of(segment), child(segment, "target")
    if source is None or not (len(source) or (source.text or "").strip()):
        return []
    if target is None or _is_empty(target):
        return [(source, None)]
    # Some tools start a target as a copy of its source.
    is_new = (target.get("state") or segment.get("state")) in _UNTRANSLATED_STATES
    is_copy = plain_text(target).strip() in ("", plain_text(source).strip())
    if is_new and is_copy and segment.get("subState") != _NEEDS_REVIEW:
        return [(source, None)]
    sources = {each.get("mid"): each for each in source.findall(SENTENCES)}
    unfilled = (each for each in target.findall(SENTENCES) if _is_empty(each))
    return [(sources[each.get("mid")], each) for each in unfilled if each.get("mid") in sources]


def _is_empty(target: Element) -> bool:
    """A placeholder alone may be somebody's translation."""
    has_codes = any(name_of(each) not in ("", *_WRAPPERS) for each in target.iterdescendants())
    return not has_codes and not plain_text(target).strip()


def _settle_languages(unit: Element, job: Job) -> None:
    holder = language_holder(unit)
    for stated, own in zip(stated_languages(unit), (job.source, job.target), strict=True):
        if Language.of(stated).is_known and not own.closeness(Language.of(stated)):
            pair = f"{job.source.tag} to {job.target.tag}"
            cause = f"the file names the language {stated}, and the system translates {pair}"
            raise FileError(job.name, line_of(holder), cause)
    if (keys := LANGUAGE_ATTRIBUTES.get(name_of(holder))) and not holder.get(keys[1]):
        holder.set(keys[1], job.target.tag.replace("_", "-"))


def _source_of(segment: Element) -> Element | None:
    segmented = child(segment, "seg-source")
    return child(segment, "source") if segmented is None else segmented


def _keeps_spaces(source: Element) -> bool:
    stated = (each.get(XML_SPACE) for each in (source, *source.iterancestors()))
    return next(filter(None, stated), "") == "preserve"


def _inlines(element: Element, keeps_spaces: bool) -> Iterator[Inline]:
    def texts(value: str | None) -> Iterator[Inline]:
        for number, line in enumerate(
            (value or "").split("\n") if keeps_spaces else [unwrapped(value or "")]
        ):
            yield from [Inline("break", "\n")] * bool(number)
            yield text(line)

    yield from texts(element.text)
    for inner in element:
        name = name_of(inner)
        is_protected = name and (
            inner.get("mtype") == "protected" or inner.get("translate") == "no"
        )
        if name in _WRAPPERS and not is_protected:
            yield Inline("open", inner, name)
            yield from _inlines(inner, keeps_spaces)
            yield Inline("close", None, name)
            if inner.get("mtype") == "seg":
                yield Inline("break", "")
        elif name in _OPENING:
            yield Inline("open", inner, f"half {inner.get('rid') or inner.get('id')}")
        elif name in _CLOSING:
            yield Inline(
                "close",
                inner,
                f"half {inner.get('startRef') or inner.get('rid') or inner.get('id')}",
            )
        else:
            is_word = is_protected or (name in _PLACEHOLDERS and not _is_layout(inner))
            yield Inline("literal" if is_word else "point" if name else "anchor", inner)
        yield from texts(inner.tail)


def _is_layout(placeholder: Element) -> bool:
    """Whether it stands for markup, and not for a variable."""
    stated = placeholder.get("ctype") or placeholder.get("type") or ""
    shown = placeholder.get("equiv-text") or placeholder.get("disp") or placeholder.text or ""
    return stated.startswith(_LAYOUT_TYPES) or shown.startswith("<")


def _fill(target: Element, paragraph: Paragraph) -> None:
    target.text = None
    del target[:]
    opened = [target]
    for each in paragraph:
        parent = opened[-1]
        if isinstance(each.value, str) and len(parent):
            parent[-1].tail = (parent[-1].tail or "") + each.value
        elif isinstance(each.value, str):
            parent.text = (parent.text or "") + each.value
        elif each.value is None:
            opened.pop()
        elif each.name in _WRAPPERS:
            opened.append(etree.SubElement(parent, each.value.tag, each.value.attrib))
        else:
            parent.append(copy.deepcopy(each.value))
            parent[-1].tail = None


def _mark(unit: Element, segment: Element, target: Element, new: Translated) -> None:
    if segment is unit:
        target.set("state", "needs-review-translation")
        target.set("state-qualifier", "mt-suggestion")
        unit.attrib.pop("approved", "")
        note = _sibling(target, "note")
        note.set("from", "detg")
    else:
        # Version 2 has no state for this, and "translated" would pass for a person's work.
        segment.set("state", "initial")
        segment.set("subState", _NEEDS_REVIEW)
        if (notes := child(unit, "notes")) is None:
            notes = _new(unit, "notes")
            next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable")).addprevious(
                notes
            )
        notes.append(note := _new(unit, "note"))
        note.set("category", "detg")
    number = segment.get("id") if segment is not unit else None
    note.text = f"segment {number}: {new.note()}" if number else new.note()


def _sibling(before: Element, name: str, existing: Element | None = None) -> Element:
    """A new element after another, on a line of its own if that one has one."""
    if existing is not None:
        return existing
    previous, parent, element = before.getprevious(), before.getparent(), _new(before, name)
    indent = previous.tail if previous is not None else None if parent is None else parent.text
    tail, before.tail = before.tail, indent
    before.addnext(element)
    before.tail, element.tail = indent, tail
    return element


def _new(like: Element, name: str) -> Element:
    return like.makeelement(etree.QName(etree.QName(like).namespace, name).text)
