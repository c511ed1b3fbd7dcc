"""What a user's corrections say about one sentence, in the terms of search."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_detg import _core
from fairseq_detg.text.unknown.backoff import Guess


class Ban(NamedTuple):
    number: int  # of its correction
    first: int
    last: int
    text: str
    ids: list[int]

    def is_broken_by(self, found: _core.Translation) -> bool:
        words, size = found.words, len(self.ids)
        linked = (at for position, at in found.links if self.first <= position <= self.last)
        starts = (start for at in linked for start in range(max(0, at + 1 - size), at + 1))
        return any(words[start : start + size] == self.ids for start in starts)


@dataclass
class Hints:
    known: int  # the size of the target vocabulary
    recent: _core.RecentWords
    phrases: list[_core.LearntPhrase] = field(default_factory=list)
    links: list[_core.LearntLink] = field(default_factory=list)
    bans: list[Ban] = field(default_factory=list)
    new_ids: dict[str, int] = field(default_factory=dict)
    # Of new words with capitals: by the start and end of their source, and by their id.
    spellings: dict[tuple[int, int, int], str] = field(default_factory=dict)

    def new_id(self, word: str) -> int:
        return self.new_ids.setdefault(word, self.known + len(self.new_ids))

    def ban(self, number: int, first: int, last: int, text: str, ids: list[int]) -> None:
        self.bans.append(Ban(number, first, last, text, ids))

    def forbids(self, position: int, guess: Guess) -> bool:
        own = (ban for ban in self.bans if ban.first <= position <= ban.last)
        return any(ban.text.casefold() == guess.text.casefold() for ban in own)

    def for_core(self) -> _core.Corrections:
        bans = [_core.Ban(ban.first, ban.last, ban.ids) for ban in self.bans]
        return _core.Corrections(self.phrases, self.links, bans)
