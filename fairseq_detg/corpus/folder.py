"""Finds the files of a data folder: `train.*`, `dev.*` and any number of test sets."""

import re
from dataclasses import dataclass
from pathlib import Path

from fairseq_detg.corpus.text import COMPRESSED
from fairseq_detg.errors import FileError


@dataclass(frozen=True)
class SetFiles:
    name: str
    trees: Path
    translations: list[Path]  # raw; more than one are further references
    tokenized: Path | None  # stands in for the first of them
    links: Path | None

    def all(self) -> list[Path]:
        return [self.trees, *self.translations, *filter(None, [self.tokenized, self.links])]


@dataclass(frozen=True)
class DataFolder:
    train: SetFiles
    dev: SetFiles
    tests: list[SetFiles]
    arpa: Path | None

    @classmethod
    def scan(cls, folder: Path, source_lang: str, target_lang: str) -> "DataFolder":
        files = _files_by_plain_name(folder)
        suffix = f".{source_lang}.conllu"
        sets = {
            name: _set_files(name, files[name + suffix], files, target_lang)
            for name in (file.removesuffix(suffix) for file in files if file.endswith(suffix))
        }
        unparsed = (n.rpartition(".")[0] for n in files if n.endswith(f".{source_lang}"))
        for name in ("train", "dev", *(n for n in unparsed if not n.endswith(".tok"))):
            if name not in sets:
                cause = f"{name}{suffix} is missing; source text must be parsed into CoNLL-U"
                raise FileError(folder, None, cause)
        train, dev = sets.pop("train"), sets.pop("dev")
        for needed in (train, dev):
            if not needed.translations and not needed.tokenized:
                raise FileError(folder, None, f"{needed.name}.{target_lang} is missing")
        models = [path for name, path in files.items() if name.endswith(".arpa")]
        if len(models) > 1:
            raise FileError(folder, None, "there are several ARPA models; keep only one of them")
        return cls(train, dev, list(sets.values()), next(iter(models), None))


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


def _set_files(name: str, trees: Path, files: dict[str, Path], target_lang: str) -> SetFiles:
    first, tokenized = f"{name}.{target_lang}", files.get(f"{name}.tok.{target_lang}")
    further = [path for n, path in files.items() if re.fullmatch(rf"{re.escape(first)}\.\d+", n)]
    main = files.get(first, tokenized)
    translations = [main, *further] if main else further
    return SetFiles(name, trees, translations, tokenized, files.get(f"{name}.align"))
