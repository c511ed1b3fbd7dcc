"""`corrections.db`: SQLite, so that a change is whole after a kill, and writers take turns.

It holds text and no ids, so it outlives the vocabularies. Every look-up reads the file, so that a
running server sees at once what another process has written.
"""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fairseq_detg.errors import FileError
from fairseq_detg.storage import check_version

CORRECTIONS_FILE = "corrections.db"
Kind = Literal["pair", "ban"]

_VERSION = 1
_WAIT_SECONDS = 60  # for another writer
_SCHEMA = (
    # Numbers are never used again, so an old one cannot undo a later correction.
    """CREATE TABLE corrections (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL)""",
    """CREATE TABLE entries (
        key TEXT NOT NULL, number INTEGER NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (key, number, value)) WITHOUT ROWID""",
    "CREATE INDEX entries_by_number ON entries (number)",
    f"PRAGMA user_version = {_VERSION}",
)


class Correction(NamedTuple):
    number: int
    kind: Kind
    source: str
    target: str


class Lesson(NamedTuple):
    """A correction that is not stored yet, with the keys and values by which search finds it."""

    kind: Kind
    source: str
    target: str
    entries: Sequence[tuple[str, str]]


class Reader:
    """Sees the corrections as they were at one moment."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self.newest: int = self._run("SELECT max(number) FROM corrections").fetchone()[0] or 0

    def find(self, key: str, limit: int = -1) -> list[tuple[int, str]]:
        """The values with their corrections' numbers, the newest first."""
        query = "SELECT number, value FROM entries WHERE key = ? ORDER BY number DESC LIMIT ?"
        return self._run(query, (key, limit)).fetchall()

    def starts_a_key(self, text: str) -> bool:
        found = self._run("SELECT key FROM entries WHERE key >= ? LIMIT 1", (text,)).fetchone()
        return bool(found and found[0].startswith(text))

    def latest_pairs(self, count: int) -> tuple[str, ...]:
        """Their translations, the newest first."""
        query = "SELECT target FROM corrections WHERE kind = 'pair' ORDER BY number DESC LIMIT ?"
        return tuple(target for (target,) in self._run(query, (count,)))

    def corrections(self) -> list[Correction]:
        rows = self._run("SELECT number, kind, source, target FROM corrections ORDER BY number")
        return [Correction(*row) for row in rows]


class Store:
    """Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / CORRECTIONS_FILE
        self._local = threading.local()

    @contextmanager
    def reading(self) -> Iterator[Reader | None]:
        """Gives None if there are no corrections."""
        try:
            identity = self.path.stat().st_ino
        except FileNotFoundError:
            yield None
            return
        with self._errors():
            if getattr(self._local, "identity", None) != identity:
                self._local.connection, self._local.identity = self._connect("rw"), identity
            with self._transaction(self._local.connection, "BEGIN") as version:
                reader = Reader(self._local.connection) if version else None
                yield reader if reader and reader.newest else None

    def list(self) -> list[Correction]:
        with self.reading() as reader:
            return reader.corrections() if reader else []

    def add(self, lessons: Iterable[Lesson]) -> Sequence[int]:
        """Stores all or none, and returns their numbers."""
        numbers = []
        with self._writing() as connection:
            for *texts, entries in lessons:
                insert = "INSERT INTO corrections (kind, source, target) VALUES (?, ?, ?)"
                numbers.append(connection.execute(insert, texts).lastrowid or 0)
                rows = ((key, numbers[-1], value) for key, value in entries)
                connection.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?)", rows)
        return numbers

    def remove(self, ranges: Iterable[tuple[int, int]]) -> int:
        """Each range has its first and last number. If one holds nothing, none is removed."""
        count = 0
        with self._writing() as connection:
            for first, last in ranges:
                for table in ("entries", "corrections"):
                    delete = f"DELETE FROM {table} WHERE number BETWEEN ? AND ?"
                    removed = connection.execute(delete, (first, last)).rowcount
                if not removed:
                    span = f"{first}" if first == last else f"from {first} to {last}"
                    raise FileError(self.path, None, f"there is no correction {span}")
                count += removed
        return count

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._errors(), closing(self._connect("rwc")) as connection:
            connection.execute("PRAGMA secure_delete = ON")  # what is undone must leave the disk
            with self._transaction(connection, "BEGIN IMMEDIATE") as version:
                for statement in () if version else _SCHEMA:
                    connection.execute(statement)
                yield connection

    def _connect(self, mode: str) -> sqlite3.Connection:
        options: dict[str, Any] = {"timeout": _WAIT_SECONDS, "isolation_level": None, "uri": True}
        address = f"{self.path.absolute().as_uri()}?mode={mode}"
        connection: sqlite3.Connection = sqlite3.connect(address, **options)
        connection.execute("PRAGMA trusted_schema = OFF")
        return connection

    @contextmanager
    def _transaction(self, connection: sqlite3.Connection, begin: str) -> Iterator[int]:
        """Gives the format's version, which is 0 until the first correction is stored."""
        connection.execute(begin)
        with connection:
            if version := connection.execute("PRAGMA user_version").fetchone()[0]:
                check_version(self.path, "corrections", version, _VERSION)
            yield version

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise FileError(self.path, None, str(error)) from error
