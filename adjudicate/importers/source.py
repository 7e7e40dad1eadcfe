"""A file or folder to import, opened read-only."""

import gzip
import io
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from adjudicate.errors import FileError

_HEAD_BYTES = 64 * 1024


@dataclass
class Source:
    path: Path
    advance: Callable[[int], None] = field(default=lambda _: None, repr=False)
    """Told how many more bytes of the file have been dealt with."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The content as UTF-8 bytes, unpacked if it is gzip."""
        with self.path.open("rb") as file:
            if file.peek(2)[:2] == b"\x1f\x8b":
                with gzip.open(file) as unpacked:
                    yield io.BufferedReader(unpacked)
            else:
                yield file

    @cached_property
    def head(self) -> bytes:
        """The start of the content, for detection. Empty for a folder."""
        if self.path.is_dir():
            return b""
        with self.open() as file:
            return file.read(_HEAD_BYTES)

    @property
    def is_database(self) -> bool:
        return self.head.startswith(b"SQLite format 3\x00")

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        """One consistent, read-only view of a database that may be in use."""
        uri = f"{self.path.resolve().as_uri()}?mode=ro"
        try:
            with closing(sqlite3.connect(uri, uri=True)) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute("BEGIN")
                yield connection
        except sqlite3.Error as error:
            raise FileError(self.path, f"the database cannot be read: {error}") from error

    def tables(self) -> set[str]:
        if not self.is_database:
            return set()
        with self.database() as connection:
            return {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
