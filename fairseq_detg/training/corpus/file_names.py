"""What a file's name says about it: which set it belongs to, and which part of the set it is."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fairseq_detg.errors import FileError
from fairseq_detg.text.bitext.formats import format_of
from fairseq_detg.text.languages import Language
from fairseq_detg.text.lines import COMPRESSED

Role = Literal["mono", "test", "dev", "train", "glossary"]
Side = Literal["source", "target"]
Part = Literal["trees", "text", "table", "translation", "further", "tokenized", "links", "arpa"]

# In order of precedence: mono.train.en is monolingual text, and test-dev is a test set.
_ROLE_WORDS: dict[Role, str] = {
    "mono": "mono|monolingual",
    "test": "(news|dev)?test(set|ing)?|tst|eval|evaluation",
    "dev": "(news)?dev(set)?|devel|development|val|valid|validation|tune|tuning",
    "train": "train(set|ing)?",
    "glossary": "glossary|terms|terminology",
}
_PARTS_BY_SUFFIX: dict[str, Part] = {"tsv": "table", "align": "links", "arpa": "arpa"}
_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|copying|notice|citation|changelog|credits|authors)(?![a-z])"
)
_NOT_DATA = re.compile(r".*(~|\.(bak|orig|old|log|md|rst|pdf|html|py|sh|ipynb|ya?ml|toml|idx|bin))")
_SHORT_TAG = re.compile(r"[a-z]{2}([-_]\w+)*", re.IGNORECASE)


@dataclass(frozen=True)
class FileName:
    path: Path
    name: str  # of the set
    part: Part | None = None  # None if the file is not read
    tag: str = ""  # the language suffix, as it is written
    number: str = ""  # of a further reference
    remark: str = ""  # why the file is not read, if that is certain


def role_of(name: str) -> Role | None:
    """What a set of this name is meant for, if the name says so."""
    words = _words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    for role, pattern in _ROLE_WORDS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return role
    return None


class NameReader:
    def __init__(self, source_lang: str, target_lang: str) -> None:
        self._languages: dict[Side, Language] = {
            "source": Language.of(source_lang),
            "target": Language.of(target_lang),
        }

    def read(self, path: Path) -> FileName:
        plain = path.stem if path.suffix.lower() in COMPRESSED else path.name
        if path.is_dir():
            return FileName(path, plain, remark="it is a folder")
        if _DOCUMENT.match(plain.lower()):
            return FileName(path, plain, remark="it describes the data")
        name, ending = _last_suffix(plain)
        if part := _PARTS_BY_SUFFIX.get(ending.lower()):
            return FileName(path, name, part)
        if format_of(path):
            return FileName(path, name)
        if ending.lower() == "conllu":
            return self._trees(path, name)
        is_text = ending.lower() == "txt" or ending.isdigit()
        name, tag = _last_suffix(name) if is_text else (name, ending)
        if side := self._side(path, tag):
            return _text(path, name, side, tag, ending if ending.isdigit() else "")
        if _NOT_DATA.fullmatch(plain.lower()):
            return FileName(path, name, remark="it is no corpus file")
        return FileName(path, name, remark=_other_language(tag))

    def sides_named(self, path: Path) -> set[Side]:
        """Whose languages occur among the file's suffixes."""
        return {side for suffix in path.suffixes for side in self._sides(suffix[1:])}

    def mentions_language(self, path: Path) -> bool:
        codes = {language.code for language in self._languages.values()}
        return bool(codes.intersection(_words(path.name)) or self.sides_named(path))

    def _trees(self, path: Path, stem: str) -> FileName:
        name, tag = _last_suffix(stem)
        side = self._side(path, tag)
        if side == "source":
            return FileName(path, name, "trees", tag)
        if remark := "only the source needs trees" if side else _other_language(tag):
            return FileName(path, name, remark=remark)
        return FileName(path, stem, "trees")

    def _sides(self, tag: str) -> list[Side]:
        languages = self._languages.items()
        exact = [side for side, language in languages if language.tag.lower() == tag.lower()]
        return exact or [side for side, language in languages if tag and language.names_same(tag)]

    def _side(self, path: Path, tag: str) -> Side | None:
        sides = self._sides(tag)
        if len(sides) > 1:
            tags = " or ".join(language.tag for language in self._languages.values())
            raise FileError(path, None, f"{tag} could be either language; rename it to {tags}")
        return next(iter(sides), None)


def _text(path: Path, name: str, side: Side, tag: str, number: str) -> FileName:
    stem, last = _last_suffix(name)
    if side == "source":
        if last.lower() == "tok":
            return FileName(path, stem, remark="the parser splits the source into words")
        return FileName(path, f"{name}.{number}" if number else name, "text", tag)
    if number:
        return FileName(path, name, "further", tag, number)
    if last.lower() == "tok":
        return FileName(path, stem, "tokenized", tag)
    return FileName(path, name, "translation", tag)


def _other_language(tag: str) -> str:
    # Nearly any three letters are some language's code, src and csv among them.
    is_language = _SHORT_TAG.fullmatch(tag) and Language.of(tag).is_known
    return "it is in another language" if is_language else ""


def _last_suffix(name: str) -> tuple[str, str]:
    stem, dot, suffix = name.rpartition(".")
    return (stem, suffix) if dot else (name, "")


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", name.lower())
