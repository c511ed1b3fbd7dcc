"""Tells the quotation marks that a spreadsheet adds from those that belong to the text."""

import re

_QUOTED_CELL = re.compile(r'(?<![^\t\n])"[^"\t]*(?:""[^"\t]*)*"(?![^\t\n])')
_NEEDS_QUOTES = re.compile(r'[",;\n]')


def added_quotes(text: str) -> list[int]:
    """Where each quoted cell starts, if a spreadsheet wrote the text. Otherwise nothing."""
    rest = _QUOTED_CELL.sub("", text) if '"' in text else '"'
    if '"' in rest:
        return []
    cells = list(_QUOTED_CELL.finditer(text))
    quotes_all_text = not any(map(str.isalpha, rest))
    if quotes_all_text or all(_NEEDS_QUOTES.search(cell[0][1:-1]) for cell in cells):
        return [cell.start() for cell in cells]
    return []
