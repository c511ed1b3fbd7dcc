"""The segments of XLIFF 1.2 and 2."""

from collections.abc import Iterator
from pathlib import Path

from fairseq_detg.text.bitext.entries import UNTRANSLATED, Bitext, LanguagePair, plain_text
from fairseq_detg.text.lines import open_unpacked
from fairseq_detg.text.xml import XML_LANG, Element, child, line_of, name_of, stream_elements

UNITS = ("trans-unit", "unit")
SENTENCES = ".//{*}mrk[@mtype='seg']"
# The attributes that name the source's language and the target's, by the element that has them.
LANGUAGE_ATTRIBUTES = {
    "file": ("source-language", "target-language"),
    "xliff": ("srcLang", "trgLang"),
}

_UNFINISHED_STATES = ("new", "needs-", "initial")
_UNSURE_MATCHES = ("fuzzy-match", "mt-suggestion", "leveraged-mt", "tm-suggestion")


def read_xliff(path: Path, codes: tuple[str, str]) -> Bitext:
    """A file in the other direction serves too."""
    found, languages = Bitext(), LanguagePair(codes)
    with open_unpacked(path) as stream:
        for unit in stream_elements(stream, path, *UNITS):
            for segment in segments_of(unit):
                source, target = child(segment, "source"), child(segment, "target")
                tags = _tags(unit, target, codes)
                if not (chosen := languages.among(tags)) or target is None:
                    found.left_out[UNTRANSLATED] += 1
                    continue
                for sides in _sentences(source, child(segment, "seg-source"), target):
                    texts = [plain_text(sides[tags.index(tag)]) for tag in chosen]
                    found.add(
                        path, line_of(segment), texts[0], texts[1], _is_fuzzy(segment, target)
                    )
    languages.require_some(path)
    return found


def segments_of(unit: Element) -> list[Element]:
    """The elements that hold a source and its target, unless the unit must not be translated."""
    flags = (each.get("translate") for each in (unit, *unit.iterancestors()))
    if next(filter(None, flags), "yes") == "no":
        return []
    return unit.findall("{*}segment") if name_of(unit) == "unit" else [unit]


def language_holder(unit: Element) -> Element:
    """The element whose attributes name the unit's languages."""
    name = "xliff" if name_of(unit) == "unit" else "file"
    return next(unit.iterancestors(f"{{*}}{name}"), unit)


def stated_languages(unit: Element) -> list[str]:
    holder = language_holder(unit)
    return [holder.get(key, "") for key in LANGUAGE_ATTRIBUTES.get(name_of(holder), ("-", "-"))]


def _tags(unit: Element, target: Element | None, codes: tuple[str, str]) -> list[str]:
    """A file need not name its target's language."""
    source, stated = stated_languages(unit)
    own = "" if target is None else target.get(XML_LANG, "")
    return [source or codes[0], stated or own or codes[1]]


def _sentences(
    source: Element | None, segmented: Element | None, target: Element
) -> Iterator[tuple[Element | None, Element | None]]:
    """Version 1.2 may mark the sentences inside a unit."""
    sources = [] if segmented is None else segmented.findall(SENTENCES)
    if targets := {each.get("mid"): each for each in target.findall(SENTENCES) if sources}:
        yield from ((each, targets.get(each.get("mid"))) for each in sources)
    else:
        yield source, target


def _is_fuzzy(segment: Element, target: Element) -> bool:
    if segment.get("approved") == "yes":
        return False
    if state := target.get("state") or segment.get("state"):
        return state.startswith(_UNFINISHED_STATES)
    return target.get("state-qualifier") in _UNSURE_MATCHES
