"""Estimates a list of n-grams, or reads or writes one as ARPA."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.decoder.language_model import RESERVED, UNKNOWN
from fairseq_detg.errors import FileError
from fairseq_detg.progress import reporter, tracked
from fairseq_detg.text.lines import read_lines, writing
from fairseq_detg.training.corpus.columns import NumberColumn


def estimate(
    sentences: Iterable[Sequence[str]], order: int, first_words: Iterable[str] = ()
) -> _core.NgramList:
    """Modified Kneser-Ney. Empty sentences are skipped.

    `first_words` are words of the text, and come first in the model's vocabulary.
    """
    ids = dict.fromkeys(RESERVED, UNKNOWN)
    for word in first_words:
        ids.setdefault(word, len(ids))
    text = NumberColumn()
    for sentence in sentences:
        if sentence:
            text.append([ids.setdefault(word, len(ids)) for word in sentence])
    with reporter("counting n-grams") as report:
        return _core.estimate_kneser_ney(text.values(), text.offsets(), list(ids), order, report)


def read_arpa(path: Path) -> _core.NgramList:
    reader, number = _core.ArpaReader(), 0
    try:
        for line in tracked(read_lines(path), "reading n-grams"):
            number += 1
            reader.read_line(line)
        return reader.finish()
    except ValueError as error:
        raise FileError(path, number, str(error)) from error


def write_arpa(ngrams: _core.NgramList, path: Path) -> None:
    with writing(path) as file:
        ngrams.write_arpa(file.write)
