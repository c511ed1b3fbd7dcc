"""Where a command's lines go."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from fairseq_detg.text.lines import write_lines


def as_json(item: object) -> str:
    return json.dumps(item, ensure_ascii=False)


def write(path: Path | None, lines: Iterable[str], end: str = "\n") -> None:
    if path:
        write_lines(path, lines, end)
        return
    for line in lines:
        sys.stdout.buffer.write(f"{line}{end}".encode())
        sys.stdout.buffer.flush()
