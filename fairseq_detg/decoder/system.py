"""`system.json`: what a system folder holds and how to search with it."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fairseq_detg import _core
from fairseq_detg.corpus.text import read_lines
from fairseq_detg.drafts import replacing
from fairseq_detg.errors import FileError
from fairseq_detg.grammar.tables import GRAMMARS
from fairseq_detg.limits import MAX_NBEST
from fairseq_detg.storage import check_version

SYSTEM_FILE = "system.json"
TUNING_FILE = "tuning.json"
NMT_FEATURE = "nmt"
SCORERS = ("detg", "nnjm", "generic_cnn", "tagcnn", "tagcnn_dep", "incnn", "bilstm")

_SET_UP_ELSEWHERE = ("detg", "joint_lm", "bilstm_order", "bilstm_fertility", "reference_ngrams")
_VERSION = 2  # version 1 has no parser and no casing


@dataclass
class SearchConfig:
    beam: int = 100  # hypotheses kept at each step
    threshold: float = 1e-3  # none is kept whose exp(score) is below this share of the best one's
    rule_limit: int = 100  # rules looked at for each source side
    pop_limit: int = 500  # combinations scored at each step

    def __post_init__(self) -> None:
        for name in ("beam", "rule_limit", "pop_limit"):
            value = getattr(self, name)
            if not isinstance(value, int) or not 0 < value < 2**31:
                raise ValueError(f"search.{name} must be a positive whole number")
        if not 0 <= self.threshold <= 1:
            raise ValueError("search.threshold must be from 0 to 1")

    def for_core(self, effort: float = 1) -> _core.SearchOptions:
        return _core.SearchOptions(
            self.beam, self.threshold, math.ceil(effort * self.pop_limit), self.rule_limit
        )


@dataclass
class System:
    source_lang: str
    target_lang: str
    grammar: str
    features: list[str]  # count-based, by their names in the core's registry
    scorers: list[str]  # neural; each has a checkpoint NAME.pt
    search: SearchConfig
    weights: dict[str, float] = field(default_factory=dict)  # empty before tuning
    parser: str = ""  # for plain text; empty if the trees were supplied
    cased: bool = False  # whether there is a casing model
    split_unknown: bool = False  # into known words
    rescored: int = 0  # the length of the n-best list that an NMT model rescores
    rescoring_weights: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(isinstance(s, str) for s in (self.source_lang, self.target_lang, self.parser)):
            raise ValueError("the languages and the parser must be text")
        if not isinstance(self.rescored, int) or not 0 <= self.rescored <= MAX_NBEST:
            raise ValueError(f"rescored must be from 0 to {MAX_NBEST}")
        counted = [name for name in _core.feature_names() if name not in _SET_UP_ELSEWHERE]
        for kind, names, known in (
            ("grammar", [self.grammar], GRAMMARS),
            ("feature", self.features, counted),
            ("scorer", self.scorers, SCORERS),
        ):
            for name in names:
                if name not in known:
                    raise ValueError(f"there is no {kind} named {name!r}, only {', '.join(known)}")
            if len(set(names)) < len(names):
                raise ValueError(f"a {kind} is listed twice")

    def save(self, folder: Path) -> None:
        with replacing(folder / SYSTEM_FILE) as file:
            file.write(json.dumps({"version": _VERSION, **asdict(self)}, indent=2).encode() + b"\n")

    @classmethod
    def load(cls, folder: Path) -> "System":
        path = folder / SYSTEM_FILE
        if not path.exists():
            raise FileError(folder, None, f"this is not a system folder: it has no {SYSTEM_FILE}")
        try:
            stored = dict(json.loads("\n".join(read_lines(path))))
            check_version(path, "system", stored.pop("version"), _VERSION)
            system = cls(**{**stored, "search": SearchConfig(**stored["search"])})
            if not all(map(math.isfinite, (system.weights | system.rescoring_weights).values())):
                raise ValueError("weights must be finite")
        except json.JSONDecodeError as error:
            raise FileError(path, error.lineno, f"this is not JSON: {error.msg}") from error
        except KeyError as error:
            raise FileError(path, None, f"{error} is missing") from error
        except (TypeError, ValueError, AttributeError) as error:
            raise FileError(path, None, f"a setting is wrong: {error}") from error
        return system
