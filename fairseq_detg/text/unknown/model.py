"""What a system has learnt about unknown words, and the file that holds it."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from fairseq_detg.storage import ArrayFormat, Arrays, Folder
from fairseq_detg.text.unknown.votes import Votes
from fairseq_detg.text.vocabulary import pack_words, unpack_words

UNKNOWN_WORDS_FILE = "unknown_words.bin"
NAME = "name"  # the one choice in `name_odds`

_FORMAT = ArrayFormat("unknown words", 1)


@dataclass(frozen=True)
class UnknownWordModel:
    foreign_scripts: list[str]  # those of the source language that the target does not use
    target_scripts: list[str]  # the most used first
    untranslated: list[str]  # words of the corpus that have no link to a translation
    compounds: list[str]  # the cases of words in a shared script that are better split than copied
    translations: Votes  # each known word for its usual translation
    edits: Votes  # the letters that an edit replaces, for that edit
    lexicon: Votes  # characters and stems for the translations of the words that they are in
    name_odds: Votes  # log odds of a name: the prior of "", and what each character adds
    sounds: Votes  # a character in its context, for the letters that it is written as in a name

    @property
    def writes_latin(self) -> bool:
        return self.target_scripts[:1] == ["LATIN"]

    def save(self, folder: Path) -> None:
        arrays: Arrays = {}
        for name, part in vars(self).items():
            if isinstance(part, Votes):
                arrays.update({f"{name}.{f.name}": getattr(part, f.name) for f in fields(Votes)})
            else:
                arrays[name] = pack_words(part)
        _FORMAT.save(folder / UNKNOWN_WORDS_FILE, arrays)

    @classmethod
    def load(cls, folder: Folder) -> "UnknownWordModel":
        arrays = _FORMAT.load(folder / UNKNOWN_WORDS_FILE)
        parts: list[Any] = [
            Votes(*(arrays[f"{part.name}.{f.name}"] for f in fields(Votes)))
            if part.type is Votes
            else unpack_words(arrays[part.name])
            for part in fields(cls)
        ]
        return cls(*parts)
