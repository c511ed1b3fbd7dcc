"""Finds the user's files: in a folder, `train.*`, perhaps `dev.*`, and any number of test sets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from fairseq_detg.errors import FileError
from fairseq_detg.text.bitext.formats import format_of
from fairseq_detg.text.lines import TrainingPath
from fairseq_detg.training.corpus.file_names import FileName, NameReader, Part, Role, role_of

Form = Literal["trees", "text", "table"]

_FORMS: tuple[Form, ...] = ("trees", "text", "table")
_GLOSSARY = "a glossary is for translating, not for training"


@dataclass(frozen=True)
class SetFiles:
    name: str
    source: Path
    translations: list[Path]  # raw; more than one are further references
    tokenized: Path | None = None  # stands in for the first of them
    links: Path | None = None
    form: Form = "trees"  # of `source`. A table holds the first translation too.
    text: Path | None = None  # what the trees were parsed from, if that is there too
    more_tables: Sequence[Path] = ()  # whose pairs follow those of `source`

    def all(self) -> list[Path]:
        optional = filter(None, [self.tokenized, self.links, self.text])
        return [self.source, *self.more_tables, *self.translations, *optional]

    def for_training(self) -> "SetFiles":
        """The same files, in which a line of any length costs only its pair."""
        return replace(
            self,
            source=TrainingPath(self.source),
            translations=list(map(TrainingPath, self.translations)),
            tokenized=self.tokenized and TrainingPath(self.tokenized),
            links=self.links and TrainingPath(self.links),
            more_tables=list(map(TrainingPath, self.more_tables)),
            text=self.text and TrainingPath(self.text),
        )


@dataclass(frozen=True)
class DataFolder:
    train: SetFiles
    dev: SetFiles | None = None
    tests: list[SetFiles] = field(default_factory=list)
    arpa: Path | None = None
    monolingual: list[Path] = field(default_factory=list)
    ignored: dict[Path, str] = field(default_factory=dict)  # each with the reason

    @classmethod
    def scan(cls, folder: Path, source_lang: str, target_lang: str) -> "DataFolder":
        """A file in place of the folder is a table of training pairs."""
        if folder.is_file():
            return cls(_joined("train", [folder]))
        return _Scan(folder, source_lang, target_lang).result()

    @classmethod
    def of_tables(cls, paths: list[Path]) -> "DataFolder":
        return cls(_joined("train", paths))

    def uses(self) -> Iterator[tuple[Path, str]]:
        """What each file is taken for."""
        yield from _uses(self.train, "training set")
        if self.dev:
            yield from _uses(self.dev, "dev set")
        for test in self.tests:
            yield from _uses(test, f"test set {test.name}")
        if self.arpa:
            yield self.arpa, "the language model"
        yield from ((path, "more text for the language model") for path in self.monolingual)
        yield from ((path, f"ignored, as {reason}") for path, reason in self.ignored.items())


def _joined(name: str, paths: list[Path]) -> SetFiles:
    return SetFiles(name, paths[0], [], form="table", more_tables=paths[1:])


def _uses(files: SetFiles, title: str) -> Iterator[tuple[Path, str]]:
    source = {"trees": "source trees", "text": "source text", "table": "table of pairs"}
    raw = [path for path in files.translations if path != files.tokenized]
    further = files.translations[0 if files.form == "table" else 1 :]
    parts = [
        *((path, source[files.form]) for path in (files.source, *files.more_tables)),
        (files.text, "source text, to check the trees against"),
        *((path, "translations") for path in raw if path not in further),
        *((path, "further references, which only tuning and testing use") for path in further),
        (files.tokenized, "tokenised translations"),
        (files.links, "word links"),
    ]
    return ((path, f"{title}, {part}") for path, part in parts if path)


class _Scan:
    """Gives every file of a folder its use, and refuses a file whose use is in doubt."""

    def __init__(self, folder: Path, source_lang: str, target_lang: str) -> None:
        self._folder, self._source_lang, self._target_lang = folder, source_lang, target_lang
        self._reader = NameReader(source_lang, target_lang)
        self._ignored: dict[Path, str] = {}
        self._models: list[Path] = []
        self._monolingual: list[Path] = []
        self._bitexts: list[Path] = []  # in formats other than TSV
        self._unknown: list[FileName] = []
        self._groups: dict[str, list[FileName]] = defaultdict(list)  # by the set's folded name
        for path in sorted(folder.iterdir()):
            if not path.name.startswith("."):
                self._sort(self._reader.read(path))

    def result(self) -> DataFolder:
        sets = [files for group in self._groups.values() if (files := self._set_files(group))]
        sets = self._without_glossaries(sets)
        sets += self._bitext_sets(sets)
        train, dev = self._only(sets, "train"), self._only(sets, "dev")
        if not train and len(sets) == 1 and role_of(sets[0].name) not in ("dev", "test"):
            train = sets[0]
        if not train:
            source = self._source_lang
            names = f"train.{source}, train.{source}.conllu or train.tsv"
            raise FileError(self._folder, None, f"there is no training set: expected {names}")
        tests = [self._without_links(files) for files in sets if files not in (train, dev)]
        dev = dev and self._without_links(dev)
        self._refuse_incomplete(train, dev)
        self._refuse_stray_tables(train, tests)
        self._refuse_unknown()
        if len(self._models) > 1:
            cause = "there are several ARPA models; keep only one of them"
            raise FileError(self._folder, None, cause)
        return DataFolder(
            replace(train, name="train"),
            dev and replace(dev, name="dev"),
            tests,
            next(iter(self._models), None),
            self._monolingual,
            self._ignored,
        )

    def _sort(self, file: FileName) -> None:
        is_monolingual = role_of(file.name) == "mono"
        if file.remark:
            self._ignored[file.path] = file.remark
        elif not file.part and format_of(file.path):
            self._bitexts.append(file.path)
        elif not file.part:
            self._unknown.append(file)
        elif file.part == "arpa":
            self._models.append(file.path)
        elif is_monolingual and file.part in ("translation", "tokenized", "further"):
            self._monolingual.append(file.path)
        elif is_monolingual and file.part in ("text", "trees"):
            self._ignored[file.path] = "only the target language needs monolingual text"
        else:
            self._groups[file.name.casefold()].append(file)

    def _set_files(self, group: list[FileName]) -> SetFiles | None:
        """None if the set has no source."""
        chosen = self._without_rivals(group)
        parts: dict[Part, Path] = {file.part: file.path for file in chosen if file.part}
        form = next((form for form in _FORMS if form in parts), None)
        if not form:
            return None
        rivals = [file for file in chosen if file.part in ("trees", "text", "translation")]
        if "table" in parts and rivals:
            raise _both_there(parts["table"], rivals[0].path)
        first = parts.get("translation", parts.get("tokenized")) if form != "table" else None
        further = [file.path for file in chosen if file.part == "further"]
        return SetFiles(
            next(file.name for file in chosen if file.part == form),
            parts[form],
            [first, *further] if first else further,
            parts.get("tokenized"),
            parts.get("links"),
            form,
            parts.get("text") if form == "trees" else None,
        )

    def _bitext_sets(self, others: list[SetFiles]) -> list[SetFiles]:
        """Such a file yields to text for the same use, of which it is mostly another form."""
        roles = [role_of(files.name) for files in others]
        has_training = "train" in roles or roles == [None]
        is_named = any(role_of(path.name) == "train" for path in self._bitexts)
        groups: dict[str, list[Path]] = defaultdict(list)
        for path in self._bitexts:
            role, name = role_of(path.name), path.name.casefold()
            is_copy = any(name.startswith(f"{files.name.casefold()}.") for files in others)
            if role == "glossary" or format_of(path) == "tbx":
                self._ignored[path] = _GLOSSARY
            elif not role and (has_training or is_named or path.suffix.lower() == ".json"):
                self._ignored[path] = "its name does not say that it is for training or testing"
            elif is_copy or role == "mono" or (role != "test" and role and role in roles):
                self._unknown.append(FileName(path, name))
            else:
                groups[path.name.partition(".")[0] if role == "test" else role or "train"] += [path]
        return [_joined(name, paths) for name, paths in groups.items()]

    def _without_rivals(self, group: list[FileName]) -> list[FileName]:
        """One file for each part. Of train.zh and train.zh-TW, it is the one that is asked for."""
        asked = self._source_lang.lower(), self._target_lang.lower()
        chosen: dict[tuple[Part | None, str], FileName] = {}
        for file in sorted(group, key=lambda file: file.tag.lower() not in asked):
            first = chosen.setdefault((file.part, file.number), file)
            if first is file:
                continue
            if first.tag.lower() not in asked or file.tag.lower() in (*asked, ""):
                raise _both_there(file.path, first.path)
            self._ignored[file.path] = f"{first.path.name} has the very language tag"
        return list(chosen.values())

    def _without_glossaries(self, sets: list[SetFiles]) -> list[SetFiles]:
        others = [s for s in sets if s.form != "table" or role_of(s.name) != "glossary"] or sets
        for files in sets:
            if files not in others:
                self._ignored[files.source] = _GLOSSARY
        return others

    def _without_links(self, files: SetFiles) -> SetFiles:
        if files.links:
            self._ignored[files.links] = "only the training set needs links"
        return replace(files, links=None)

    def _only(self, sets: list[SetFiles], role: Role) -> SetFiles | None:
        found = [files for files in sets if role_of(files.name) == role]
        found.sort(key=lambda files: files.name.casefold() != role)
        if len(found) > 1:
            cause = (
                f"this and {found[0].source.name} are both named as {role} sets, and a run takes "
                "one; join them, or move this one away, or put test in its name to test on it"
            )
            raise FileError(found[1].source, None, cause)
        return next(iter(found), None)

    def _refuse_incomplete(self, train: SetFiles, dev: SetFiles | None) -> None:
        source, target = self._source_lang, self._target_lang
        for needed in filter(None, (train, dev)):
            if needed.form != "table" and not needed.translations:
                raise FileError(self._folder, None, f"{needed.name}.{target} is missing")
        if train.links and train.form != "trees":
            cause = f"links count the words of trees, and {train.name}.{source}.conllu is missing"
            raise FileError(train.links, None, cause)
        for group in self._groups.values():
            if not any(file.part in _FORMS for file in group):
                first = group[0]
                cause = f"{first.name}.{source} is missing; add it, or move this file away"
                if first.part == "translation" and not role_of(first.name):
                    cause += f", or name it mono.{first.path.name} for the language model"
                raise FileError(first.path, None, cause)

    def _refuse_stray_tables(self, train: SetFiles, tests: list[SetFiles]) -> None:
        """Beside text files, a table may as well be a glossary or more training pairs."""
        for files in tests:
            if files.form == "table" != train.form and role_of(files.name) != "test":
                cause = (
                    "it is unclear what this table is for; add its pairs to the training set, "
                    f"or name it test.{files.source.name} to test on it, or move it away"
                )
                raise FileError(files.source, None, cause)

    def _refuse_unknown(self) -> None:
        """A file that looks like a corpus is ignored only as another form of a set that is read."""
        for file in self._unknown:
            name = file.path.name.casefold()
            parts = [
                each.part
                for known, group in self._groups.items()
                for each in group
                if name.startswith(f"{known}.")
            ]
            is_covered = "table" in parts or "translation" in parts or "tokenized" in parts
            is_corpus = role_of(file.path.name) not in (None, "glossary")
            if not is_covered and (is_corpus or self._reader.mentions_language(file.path)):
                source, target = self._source_lang, self._target_lang
                cause = (
                    f"it is unclear what this file is for; name it NAME.{source}, NAME.{target}, "
                    f"NAME.{source}.conllu, NAME.tsv or mono.{target}, or move it away"
                )
                raise FileError(file.path, None, cause)
            self._ignored[file.path] = "its name is not that of a corpus file"


def _both_there(path: Path, other: Path) -> FileError:
    return FileError(path, None, f"{other.name} is there too; keep only one of them")
