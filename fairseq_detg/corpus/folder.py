"""Finds the user's files: in a folder, `train.*`, perhaps `dev.*`, and any number of test sets."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from fairseq_detg.corpus.text import COMPRESSED
from fairseq_detg.errors import FileError

Form = Literal["trees", "text", "table"]


@dataclass(frozen=True)
class SetFiles:
    name: str
    source: Path
    translations: list[Path]  # raw; more than one are further references
    tokenized: Path | None = None  # stands in for the first of them
    links: Path | None = None
    form: Form = "trees"  # of `source`. A table holds the first translation too.

    def all(self) -> list[Path]:
        return [self.source, *self.translations, *filter(None, [self.tokenized, self.links])]


@dataclass(frozen=True)
class DataFolder:
    train: SetFiles
    dev: SetFiles | None = None
    tests: list[SetFiles] = field(default_factory=list)
    arpa: Path | None = None
    monolingual: list[Path] = field(default_factory=list)

    @classmethod
    def scan(cls, folder: Path, source_lang: str, target_lang: str) -> "DataFolder":
        """A file in place of the folder is a table of training pairs."""
        if folder.is_file():
            return cls(SetFiles("train", folder, [], form="table"))
        files = _files_by_plain_name(folder)
        sets = _sets(files, source_lang, target_lang)
        if len(sets) == 1 and "dev" not in sets:
            sets = {"train": replace(*sets.values(), name="train")}
        if "train" not in sets:
            names = f"train.{source_lang}, train.{source_lang}.conllu or train.tsv"
            raise FileError(folder, None, f"there is no training set: expected {names}")
        if "dev" not in sets and f"dev.{target_lang}" in files:
            raise FileError(folder, None, f"dev.{source_lang} is missing")
        train, dev = sets.pop("train"), sets.pop("dev", None)
        for needed in filter(None, (train, dev)):
            if needed.form != "table" and not needed.translations:
                raise FileError(folder, None, f"{needed.name}.{target_lang} is missing")
        if train.links and train.form != "trees":
            cause = f"links count the words of trees, and train.{source_lang}.conllu is missing"
            raise FileError(train.links, None, cause)
        models = [path for name, path in files.items() if name.endswith(".arpa")]
        if len(models) > 1:
            raise FileError(folder, None, "there are several ARPA models; keep only one of them")
        used = {path for files in (train, *sets.values()) for path in files.translations}
        texts = [p for n, p in files.items() if re.fullmatch(rf"mono\b.*\.{target_lang}", n)]
        monolingual = [path for path in texts if path not in used]
        return cls(train, dev, list(sets.values()), next(iter(models), None), monolingual)


def _files_by_plain_name(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        name = path.stem if path.suffix in COMPRESSED else path.name
        if name.startswith(".") or path.is_dir():
            continue
        if name in files:
            raise FileError(path, None, f"{files[name].name} is there too; keep only one of them")
        files[name] = path
    return files


def _sets(files: dict[str, Path], source_lang: str, target_lang: str) -> dict[str, SetFiles]:
    """Trees win over text, and text over a table."""
    sets: dict[str, SetFiles] = {}
    suffixes: dict[Form, str] = {
        "trees": f".{source_lang}.conllu",
        "text": f".{source_lang}",
        "table": ".tsv",
    }
    for form, suffix in suffixes.items():
        names = [file.removesuffix(suffix) for file in files if file.endswith(suffix)]
        if form == "table" and "train" in sets:  # then a table is more likely a glossary
            names = [name for name in names if name == "dev"]
        for name in names:
            if name not in sets and not name.endswith(".tok"):
                sets[name] = _set_files(name, files[name + suffix], form, files, target_lang)
    return sets


def _set_files(
    name: str, source: Path, form: Form, files: dict[str, Path], target_lang: str
) -> SetFiles:
    first, tokenized = f"{name}.{target_lang}", files.get(f"{name}.tok.{target_lang}")
    further = [path for n, path in files.items() if re.fullmatch(rf"{re.escape(first)}\.\d+", n)]
    main = files.get(first, tokenized) if form != "table" else None
    translations = [main, *further] if main else further
    return SetFiles(name, source, translations, tokenized, files.get(f"{name}.align"), form)
