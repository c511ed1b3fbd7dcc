"""Plain text in which a line may be a whole paragraph."""

import re
from collections.abc import Sequence

from fairseq_detg.documents.job import Job

LINE_BREAK = re.compile(r"(\r\n?|\n)")


def translate_prose(data: bytes, job: Job) -> bytes:
    mark, source = job.decode(data)
    return (mark + translate_prose_texts([source], job)[0]).encode()


def translate_prose_texts(texts: Sequence[str], job: Job) -> list[str]:
    """Each keeps its line breaks."""
    split = list(map(LINE_BREAK.split, texts))
    lines = [line for parts in split for line in parts[::2]]
    translated = iter(job.translate_texts(lines, is_prose=True))
    for parts in split:
        parts[::2] = [next(translated) for _ in parts[::2]]
    return list(map("".join, split))
