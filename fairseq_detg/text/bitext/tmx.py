"""Translation memories in TMX, and term bases in TBX."""

from pathlib import Path

from fairseq_detg.text.bitext.entries import UNTRANSLATED, Bitext, LanguagePair, plain_text
from fairseq_detg.text.lines import open_unpacked
from fairseq_detg.text.xml import XML_LANG, Element, child, line_of, stream_elements

_STATUS_NOTES = ("administrativeStatus", "normativeAuthorization")
_UNWANTED = ("deprecated", "superseded", "notRecommended", "obsolete")


def read_tmx(path: Path, codes: tuple[str, str]) -> Bitext:
    found, languages = Bitext(), LanguagePair(codes)
    with open_unpacked(path) as stream:
        for unit in stream_elements(stream, path, "tu"):
            variants = _by_language(unit.findall("{*}tuv"))
            if tags := languages.among(variants):
                sides = (plain_text(child(variants[tag], "seg")) for tag in tags)
                found.add(path, line_of(unit), next(sides), next(sides))
            else:
                found.left_out[UNTRANSLATED] += 1
    languages.require_some(path)
    return found


def read_tbx(path: Path, codes: tuple[str, str]) -> Bitext:
    """All of a concept's source terms get its preferred target term."""
    found, languages = Bitext(), LanguagePair(codes)
    with open_unpacked(path) as stream:
        # The second name of each two is that of TBX's version 3.
        for concept in stream_elements(stream, path, "termEntry", "conceptEntry"):
            sets = _by_language([*concept.findall("{*}langSet"), *concept.findall("{*}langSec")])
            tags = languages.among(sets)
            sources, targets = (_terms(sets[tag]) for tag in tags) if tags else ([], [])
            allowed = (term for term, status in targets if not status.startswith(_UNWANTED))
            target = next(allowed, "")
            for source in [term for term, _ in sources] or [""]:
                found.add(path, line_of(concept), source, target)
    languages.require_some(path)
    return found


def _by_language(elements: list[Element]) -> dict[str, Element]:
    """The first for each tag. TMX 1.1 has `lang` for `xml:lang`."""
    return {each.get(XML_LANG) or each.get("lang", ""): each for each in reversed(elements)}


def _terms(language_set: Element) -> list[tuple[str, str]]:
    """Each with its status, and the preferred ones first."""
    terms = []
    for term in language_set.iter("{*}term"):
        notes = term.itersiblings("{*}termNote")
        statuses = (plain_text(note) for note in notes if note.get("type") in _STATUS_NOTES)
        terms.append((plain_text(term), next(statuses, "").strip()))
    return sorted(terms, key=lambda term: not term[1].startswith("preferred"))
