"""gettext's PO files."""

import re
from collections.abc import Iterator
from pathlib import Path

import polib

from fairseq_detg.errors import FileError
from fairseq_detg.text.bitext.entries import Bitext, LanguagePair
from fairseq_detg.text.languages import Language
from fairseq_detg.text.lines import read_lines

_SYNTAX_ERROR = re.compile(r"\(line (\d+)\)")
# polib also ends lines at these, which gettext does not.
_OTHER_LINE_BREAKS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_STRING = re.compile(
    r'\s*(msgctxt|msgid|msgid_plural|msgstr(?:\[[0-9]\])?|)\s*("(?:[^"\\]|\\.)*")\s*'
)
# polib knows only the escapes of one letter, and not \a.
_ESCAPES = re.compile(r"(?:\\(?:a|[0-3]?[0-7]{1,2}|x[0-9A-Fa-f]{2}))+|(\\.)")
_COMMENT = re.compile(r"\s*(#[,:.]?)\s*(.*)")


def parse_po(lines: list[str], name: str | Path) -> polib.POFile:
    text = "\n".join(_OTHER_LINE_BREAKS.sub(" ", line) for line in _checked(lines, name))
    try:
        # polib reads a file if its argument names one, so the text is made longer than any name.
        return polib.pofile(f"{text}\n{' ' * 5000}\n", encoding="utf-8")
    except OSError as error:
        line = _SYNTAX_ERROR.search(str(error))
        raise FileError(name, int(line[1]) if line else None, "this is not valid PO") from error


def _checked(lines: list[str], name: str | Path) -> Iterator[str]:
    """In the one spelling that polib reads rightly. It would accept a file that is cut off."""
    unanswered = 0
    for number, line in enumerate(lines, 1):
        if string := _STRING.fullmatch(line):
            keyword = string[1]
            if unanswered and keyword in ("msgid", "msgctxt"):
                break
            unanswered = number if keyword == "msgid" else 0 if "str" in keyword else unanswered
            yield f"{keyword} {_ESCAPES.sub(_simple_escape, string[2])}"
        elif not line.strip() or line.lstrip().startswith(("#~", "#|")):
            yield line
        elif comment := _COMMENT.fullmatch(line):
            yield f"{comment[1]} {comment[2]}"
        else:
            raise FileError(name, number, "this is not valid PO: expected a string in quotes")
    if unanswered:
        raise FileError(name, unanswered, "this is not valid PO: the msgid has no msgstr")


def _simple_escape(match: re.Match[str]) -> str:
    if match[1]:
        return match[1]
    data = match[0].encode().decode("unicode_escape").encode("latin-1")
    return str(polib.escape(data.decode(errors="replace")))


def stated_language(catalogue: polib.POFile) -> str:
    """That of the translations, without a variant such as @latin. It may be empty."""
    tag = catalogue.metadata.get("Language", "").partition("@")[0].strip()
    return tag if Language.of(tag).is_known else ""


def read_po(path: Path, codes: tuple[str, str]) -> Bitext:
    """The messages are taken to be in whichever language the translations are not in."""
    catalogue, found = parse_po(list(read_lines(path)), path), Bitext()
    stated, languages = stated_language(catalogue) or codes[1], LanguagePair(codes)
    source, target = (Language.of(code).closeness(Language.of(stated)) for code in codes)
    if not source and not target:
        languages.among([stated])
        languages.require_some(path)
    for entry in (entry for entry in catalogue if not entry.obsolete):
        forms = [entry.msgstr_plural[key] for key in sorted(entry.msgstr_plural)]
        pairs = [(entry.msgid_plural, forms[-1])] if forms else [(entry.msgid, entry.msgstr)]
        # A single form serves every number, and of five or six the first is not the singular.
        pairs += [(entry.msgid, forms[0])] if 1 < len(forms) < 5 else []
        for pair in pairs:
            sides = pair[::-1] if source > target else pair
            found.add(path, entry.linenum or 1, sides[0], sides[1], entry.fuzzy)
    return found
