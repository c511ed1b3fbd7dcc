"""The form by which words are matched, in which differences of spelling are gone."""

import re
import unicodedata

from fairseq_detg.text.chinese_script import simplified
from fairseq_detg.text.letter_case import LetterCase
from fairseq_detg.text.tokens import APOSTROPHES

ANY_APOSTROPHE = f"{APOSTROPHES}ʼ′＇"
# Joiners are not among these, as they are part of the spelling of Persian words and of emoji.
DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")

_APOSTROPHE = re.compile(f"[{ANY_APOSTROPHE}]")


def plain_apostrophes(text: str) -> str:
    return _APOSTROPHE.sub("'", text)


def fold(text: str, case: LetterCase) -> str:
    """No case, one apostrophe, one width, one Chinese script and no direction marks."""
    if text.isascii():
        return case.lower(text).replace("`", "'")
    # The apostrophes go first, because NFKC makes a space and an accent of ´.
    plain = unicodedata.normalize("NFKC", plain_apostrophes(DIRECTION_MARKS.sub("", text)))
    return simplified(case.lower(plain.replace("İ", "i")).casefold())
