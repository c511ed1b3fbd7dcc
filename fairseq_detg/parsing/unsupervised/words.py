"""Cuts a line into words, with ICU's dictionaries where the script has no spaces."""

from collections.abc import Callable
from itertools import accumulate, pairwise

import regex
from icu4py.breakers import WordBreaker

from fairseq_detg.text.clitics import split_clitics
from fairseq_detg.text.constraints.han_numerals import DIGITS, POWERS
from fairseq_detg.text.folding import plain_apostrophes
from fairseq_detg.text.scripts import UNSPACED
from fairseq_detg.text.tokens import split_tokens

_LETTER = rf"[[{UNSPACED}]&&[\p{{L}}\p{{Nl}}]]"
_UNSPACED_RUN = regex.compile(rf"({_LETTER}[{_LETTER}\p{{M}}]*)", regex.VERSION1)
# ICU would cut 有三百二十 after 三, and then the number would seem to start at 百.
_DIGITS, _POWERS = "".join(DIGITS), "".join(POWERS)
_NUMERAL = f"[{_DIGITS}{_POWERS}]"
_NUMBER_START = regex.compile(f"(?<!{_NUMERAL}|^)(?=[{_DIGITS}][{_POWERS}]{_NUMERAL})")


def split_words(line: str) -> list[str]:
    first, *parts = _UNSPACED_RUN.split(line)
    words = split_tokens(first)
    if not parts:
        return words
    # A breaker is slow to make, so one gets all the runs, with a line feed after each.
    runs = "".join(f"{_NUMBER_START.sub(' ', run)}\n" for run in parts[::2])
    between = iter(parts[1::2])
    for word in WordBreaker(runs, "und"):
        if word == "\n":
            words += split_tokens(next(between))
        elif word != " ":
            words.append(word)
    return words


def with_clitics_apart(word: str, count: Callable[[str], int]) -> list[str]:
    """The parts keep the word's own spelling. `count` says how well a clitic or a word is known."""
    if word.isalnum():
        return [word]
    cuts = accumulate(map(len, split_clitics(plain_apostrophes(word), count)), initial=0)
    return [word[start:end] for start, end in pairwise(cuts)]
