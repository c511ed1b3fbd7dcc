"""Plain text in which a line may be a whole paragraph."""

import re

from fairseq_detg.documents.job import Job

LINE_BREAK = re.compile(r"(\r\n?|\n)")


def translate_prose(data: bytes, job: Job) -> bytes:
    mark, source = job.decode(data)
    parts = LINE_BREAK.split(source)
    parts[::2] = job.translate_texts(parts[::2])
    return (mark + "".join(parts)).encode()
