"""`tuning.json`: the metric that a system was tuned on, and the dev score in each round."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import msgspec

from fairseq_detg.decoder.system import TUNING_FILE
from fairseq_detg.errors import FileError
from fairseq_detg.storage import check_version
from fairseq_detg.text.lines import read_lines, write_lines

_VERSION, _OLDEST_VERSION = 2, 1


@dataclass(frozen=True)
class History:
    metric: str
    label: str  # stored so that a report can be written without the metric's package
    dev_scores: list[float]

    def save(self, folder: Path) -> None:
        write_lines(folder / TUNING_FILE, [json.dumps({"version": _VERSION, **asdict(self)})])

    @classmethod
    def load(cls, folder: Path) -> "History":
        path = folder / TUNING_FILE
        try:
            stored = msgspec.json.decode("\n".join(read_lines(path)), type=dict[str, Any])
            check_version(path, "tuning history", stored["version"], _VERSION, _OLDEST_VERSION)
            if stored["version"] == 1:
                stored = {"metric": "bleu", "label": "BLEU", "dev_scores": stored["dev_bleu"]}
            return msgspec.convert(stored, cls)
        except KeyError as error:
            raise FileError(path, None, f"{error} is missing") from error
        except msgspec.DecodeError as error:
            raise FileError(path, None, f"this is not a tuning history: {error}") from error
