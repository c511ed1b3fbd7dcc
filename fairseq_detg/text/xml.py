"""Reads XML without following an external entity or a DTD. libxml2 limits entities' expansion."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

from lxml import etree

from fairseq_detg.errors import FileError

Element: TypeAlias = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

_HEAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml\s[^>]*>)?\s*")
_SAFE: dict[str, Any] = {"resolve_entities": "internal", "no_network": True, "load_dtd": False}


def parse_xml(data: bytes, name: str | Path) -> Element:
    with _reading(name):
        return etree.fromstring(data, etree.XMLParser(strip_cdata=False, **_SAFE))


def write_xml(root: Element, original: bytes) -> bytes:
    """In the original's encoding, with its XML declaration and its line ends."""
    tree = root.getroottree()
    encoding = str(tree.docinfo.encoding)
    if encoding.upper().startswith(("UTF-16", "UTF-32")):
        return cast(bytes, etree.tostring(tree, encoding=encoding, xml_declaration=True))
    body = cast(bytes, etree.tostring(tree, encoding=encoding, xml_declaration=False))
    head = _HEAD.match(original)
    body = body.replace(b"\n", b"\r\n") if b"\r\n" in original else body
    return (head[0] if head else b"") + body + original[len(original.rstrip()) :]


def stream_elements(stream: IO[bytes], name: str | Path, *names: str) -> Iterator[Element]:
    """The elements with these names, in any namespace. Each is forgotten once it has been used."""
    with _reading(name):
        for _, element in etree.iterparse(stream, tag=[f"{{*}}{n}" for n in names], **_SAFE):
            yield element
            element.clear()
            while (parent := element.getparent()) is not None and parent[0] is not element:
                del parent[0]


def name_of(element: Element) -> str:
    """Without its namespace. A comment has none."""
    return etree.QName(element).localname if isinstance(element.tag, str) else ""


def line_of(element: Element) -> int:
    return int(getattr(element, "sourceline", None) or 0)


def child(element: Element, name: str) -> Element | None:
    return element.find(f"{{*}}{name}")


@contextmanager
def _reading(name: str | Path) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        raise FileError(name, error.lineno, f"this is not well-formed XML: {error.msg}") from error
