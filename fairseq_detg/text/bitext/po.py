"""gettext's PO files."""

import re
from pathlib import Path

import polib

from fairseq_detg.errors import FileError
from fairseq_detg.text.bitext.entries import Bitext, LanguagePair
from fairseq_detg.text.languages import Language
from fairseq_detg.text.lines import read_lines

_SYNTAX_ERROR = re.compile(r"\(line (\d+)\)")
# polib also ends lines at these, which gettext does not.
_OTHER_LINE_BREAKS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def parse_po(lines: list[str], name: str | Path) -> polib.POFile:
    # polib reads a file if its argument names one, so the text is made longer than any name.
    text = "\n".join(_OTHER_LINE_BREAKS.sub(" ", line) for line in lines)
    try:
        return polib.pofile(f"{text}\n{' ' * 5000}\n", encoding="utf-8")
    except OSError as error:
        line = _SYNTAX_ERROR.search(str(error))
        raise FileError(name, int(line[1]) if line else None, "this is not valid PO") from error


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
