"""`system.json`: what a system folder holds and how to search with it."""

import json
import math
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from fairseq_detg import _core
from fairseq_detg.decoder.features import FEATURES, Feature
from fairseq_detg.decoder.grammars import GRAMMARS
from fairseq_detg.decoder.scorers import SCORERS
from fairseq_detg.errors import FileError
from fairseq_detg.limits import MAX_NBEST
from fairseq_detg.parsing.base import DISTILLED_FILE, PARSER_FILE, PARSERS
from fairseq_detg.registry import Registry, UnknownNameError
from fairseq_detg.storage import StoredFile, check_version
from fairseq_detg.storage.atomic import atomic_write
from fairseq_detg.text.lines import read_lines

SYSTEM_FILE = "system.json"
TUNING_FILE = "tuning.json"
NMT_FEATURE = "nmt"
NMT_FILE = "nmt.pt"

_COMMON_FILES = (
    "vocabularies.bin",
    "rules.bin",
    "lm.bin",
    "casing.bin",
    "spacing.bin",
    "sentences.bin",
    "unknown_words.bin",
    "negation.bin",
    NMT_FILE,
)
_VERSION, _OLDEST_VERSION = 3, 2  # version 2 does not list the files


@dataclass
class SearchConfig:
    beam: int = 100  # hypotheses kept at each step
    threshold: float = 1e-3  # none is kept whose exp(score) is below this share of the best one's
    rule_limit: int = 100  # rules looked at for each source side
    pop_limit: int = 500  # combinations scored at each step
    prefix_beam: int = 8  # prefixes kept at each word of the second pass, if there is one

    def __post_init__(self) -> None:
        for name in ("beam", "rule_limit", "pop_limit", "prefix_beam"):
            if not 0 < getattr(self, name) < 2**31:
                raise ValueError(f"search.{name} must be a positive whole number")
        if not 0 <= self.threshold <= 1:
            raise ValueError("search.threshold must be from 0 to 1")

    def for_core(self, beam_fraction: float = 1) -> _core.SearchOptions:
        return _core.SearchOptions(
            self.beam, self.threshold, math.ceil(beam_fraction * self.pop_limit), self.rule_limit
        )


@dataclass
class Calibration:
    """A linear model of a segment's chrF, from 0 to 1, that was fitted on dev."""

    weights: dict[str, float]  # by the names of `confidence.signals`
    low: float  # a quarter of dev's segments have less confidence than this

    def __call__(self, signals: dict[str, float]) -> float:
        total = sum([weight * signals.get(name, 0) for name, weight in self.weights.items()])
        return min(1.0, max(0.0, total))


@dataclass
class System:
    source_lang: str
    target_lang: str
    grammar: str
    features: list[str]  # by their names in the registry
    scorers: list[str]  # neural; each has a checkpoint NAME.pt
    search: SearchConfig
    weights: dict[str, float] = field(default_factory=dict)  # empty before tuning
    parser: str = ""  # that made the training trees; empty if they were supplied
    cased: bool = False  # whether there are models of casing and spacing
    moses: bool = False  # whether Moses's rules cut and space its words, as in version 2
    split_unknown: bool = False  # and guess or transliterate, if the system has that model
    rescored: int = 0  # the length of the n-best list that an NMT model rescores
    rescoring_weights: dict[str, float] = field(default_factory=dict)
    calibration: Calibration | None = None  # of confidence
    # For each part that is not ours, such as "feature long_rules", the package that it came from.
    extensions: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, [*self.weights.values(), *self.rescoring_weights.values()])):
            raise ValueError("weights must be finite")
        if not 0 <= self.rescored <= MAX_NBEST:
            raise ValueError(f"rescored must be from 0 to {MAX_NBEST}")
        if self.grammar not in GRAMMARS:
            known = ", ".join(GRAMMARS)
            raise ValueError(f"there is no grammar named {self.grammar!r}, only {known}")
        for kind, names in (("feature", self.features), ("scorer", self.scorers)):
            if len(set(names)) < len(names):
                raise ValueError(f"a {kind} is listed twice")
        for registry, names in ((FEATURES, self.features), (SCORERS, self.scorers)):
            for name in names:
                self.require(registry, name)

    def require(self, registry: Registry[Any], name: str) -> None:
        part = f"{registry.kind} {name}"
        if name not in registry and part in self.extensions:
            raise UnknownNameError(
                f"the system needs the {registry.kind} {name!r} from {self.extensions[part]!r}, "
                "which is not installed; install that package, or name it with --user-dir"
            )
        registry.check_known(name)

    def find_extensions(self) -> dict[str, str]:
        """A parser need not be installed where a system is tuned, so its entry may be kept."""
        parser = [self.parser.partition(":")[0]] if self.parser else []
        found = {}
        parts: list[tuple[Registry[Any], list[str]]]
        parts = [(FEATURES, self.features), (SCORERS, self.scorers), (PARSERS, parser)]
        for registry, names in parts:
            for name in names:
                part = f"{registry.kind} {name}"
                found[part] = (
                    registry.provider(name) if name in registry else self.extensions.get(part)
                )
        return {part: package for part, package in found.items() if package}

    def feature_classes(self) -> list[type[Feature]]:
        """The scorers' too, in the order of their weights."""
        return [*(FEATURES[n] for n in self.features), *(SCORERS[n] for n in self.scorers)]

    def file_names(self) -> list[str]:
        """All that it may have, besides its manifest and its logs."""
        of_features = (name for cls in self.feature_classes() for name in cls.files())
        return [*_COMMON_FILES, PARSER_FILE, DISTILLED_FILE, *of_features]

    def save(self, folder: Path) -> None:
        """As the manifest of the files that the folder holds now."""
        paths = filter(Path.exists, (folder / name for name in self.file_names()))
        Manifest(self, {path.name: StoredFile.of(path).identity for path in paths}).save(folder)

    @staticmethod
    def load(folder: Path) -> "System":
        return Manifest.load(folder).system


@dataclass(frozen=True)
class Manifest:
    system: System
    identities: dict[str, str] | None  # of the system's files, by name; version 2 has none

    def save(self, folder: Path) -> None:
        system = replace(self.system, extensions=self.system.find_extensions())
        stored = {"version": _VERSION, **asdict(system), "files": self.identities}
        with atomic_write(folder / SYSTEM_FILE) as file:
            file.write(json.dumps(stored, indent=2).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / SYSTEM_FILE
        if not path.exists():
            raise FileError(folder, None, f"this is not a system folder: it has no {SYSTEM_FILE}")
        try:
            stored = msgspec.convert(json.loads("\n".join(read_lines(path))), dict[str, Any])
            version, identities = stored.pop("version"), None
            check_version(path, "system", version, _VERSION, _OLDEST_VERSION)
            if version > _OLDEST_VERSION:
                identities = msgspec.convert(stored.pop("files"), dict[str, str])
            else:
                stored["moses"] = True
            system = msgspec.convert(stored, System)
        except json.JSONDecodeError as error:
            raise FileError(path, error.lineno, f"this is not JSON: {error.msg}") from error
        except KeyError as error:
            raise FileError(path, None, f"{error} is missing") from error
        except UnknownNameError as error:
            raise FileError(path, None, str(error)) from error
        except msgspec.ValidationError as error:
            raise FileError(path, None, f"a setting is wrong: {error}") from error
        # msgspec passes over keys that a dataclass lacks, and so would over a misspelt setting.
        for given, known in ((stored, system), (stored["search"], system.search)):
            if unknown := given.keys() - vars(known).keys():
                raise FileError(path, None, f"there is no setting named {min(unknown)!r}")
        return cls(system, identities)
