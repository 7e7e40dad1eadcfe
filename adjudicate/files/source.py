"""A file or folder to import, opened read-only."""

import gzip
import io
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

from adjudicate.errors import FileError, unreadable
from adjudicate.files import limits
from adjudicate.files.encoding import WINDOWS, as_utf8
from adjudicate.files.json_text import without_surrogates

_HEAD_BYTES = 64 * 1024
_CHUNK_BYTES = 256 * 1024
_SQLITE = b"SQLite format 3\x00"
_ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"


@dataclass
class Source:
    path: Path
    advance: Callable[[int], None] = field(default=lambda _: None, repr=False)
    """Told how many more bytes of the file have been dealt with."""
    encoding: str | None = None
    """As the user named it. Otherwise it is told from the content."""
    guessed_encoding: str | None = field(default=None, init=False)
    """Set once reading has shown that the file is not the UTF-8 that it seemed."""
    _reported: int = field(default=0, init=False, repr=False)

    @property
    def name(self) -> str:
        """The file's name, fit to be stored."""
        return without_surrogates(self.path.name)

    def report_to(self, advance: Callable[[int], None]) -> None:
        """Start counting progress, now that detection is over."""
        self.advance, self._reported = advance, 0

    @contextmanager
    def open(self, *, progress: bool = True) -> Iterator[IO[bytes]]:
        """The content as UTF-8 bytes, unpacked if it is gzip."""
        chunks = self._chunks(progress)
        with closing(chunks):
            yield io.BufferedReader(_Stream(chunks), _CHUNK_BYTES)

    def _chunks(self, progress: bool) -> Generator[bytes, None, None]:
        try:
            with self.path.open("rb") as file:
                chunks = self._unpacked(file, progress)
                first = next(chunks, b"")
                chunks = chain([first], chunks)
                is_binary = first.startswith((_SQLITE, _ZIP))
                yield from chunks if is_binary else as_utf8(chunks, self.encoding, self._detected)
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise FileError(
                self.path, f"the gzip file is damaged or cut short: {error}."
            ) from error
        except OSError as error:
            raise unreadable(self.path, error) from error
        except UnicodeError as error:
            encoding = self.encoding or getattr(error, "encoding", "Unicode")
            cause = f"it is not {encoding} text. Name its encoding with --encoding."
            raise FileError(self.path, cause) from error

    def _unpacked(self, file: io.BufferedReader, progress: bool) -> Iterator[bytes]:
        content = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
        size = 0
        while chunk := content.read(_CHUNK_BYTES):
            size += len(chunk)
            position = file.tell()
            limits.check_unpacked(self.path, size, position)
            # A second pass over the file is not counted again.
            if progress and position > self._reported:
                self.advance(position - self._reported)
                self._reported = position
            yield chunk

    def _detected(self, encoding: str | None) -> None:
        if encoding == WINDOWS and not self.encoding:
            self.guessed_encoding = encoding

    @cached_property
    def head(self) -> bytes:
        """The start of the content, for detection. Empty for a folder."""
        if self.path.is_dir():
            return b""
        with self.open(progress=False) as file:
            return file.read(_HEAD_BYTES)

    @property
    def is_database(self) -> bool:
        return self.head.startswith(_SQLITE)

    @contextmanager
    def database(self) -> Iterator[sqlite3.Connection]:
        """One consistent, read-only view of a database that may be in use."""
        try:
            with self._untouched() as uri, closing(sqlite3.connect(uri, uri=True)) as connection:
                connection.row_factory = sqlite3.Row
                connection.text_factory = lambda text: text.decode(errors="backslashreplace")
                connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.RECORD_BYTES)
                connection.execute("BEGIN")
                yield connection
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_TOOBIG:
                limits.check_record(self.path, limits.RECORD_BYTES + 1)
            raise FileError(self.path, f"the database cannot be read: {error}.") from error

    @contextmanager
    def _untouched(self) -> Iterator[str]:
        """A URI to read by. `mode=ro` alone creates or rewrites the files beside a WAL database."""
        path = self.path.resolve()
        log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
        with path.open("rb") as file:
            if file.read(2) == _GZIP:
                raise FileError(self.path, "a database cannot be read while packed. Unpack it.")
        if self.head[18:19] != b"\x02":  # The header's mark of WAL mode.
            yield f"{path.as_uri()}?mode=ro"
        elif log.exists() and index.exists():
            yield f"{path.as_uri()}?mode=ro&readonly_shm=1"
        elif log.exists():
            with tempfile.TemporaryDirectory(prefix="adjudicate-") as folder:
                for part in (path, log):
                    shutil.copyfile(part, Path(folder, part.name))
                yield Path(folder, path.name).as_uri()
        else:
            before = path.stat().st_mtime_ns
            yield f"{path.as_uri()}?immutable=1"
            if path.stat().st_mtime_ns != before:
                raise FileError(self.path, "the database changed while it was read. Try again.")

    def tables(self) -> set[str]:
        if not self.is_database:
            return set()
        with self.database() as connection:
            return {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}


class _Stream(io.RawIOBase):
    """Chunks of any size as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size] = rest[:size]
        self._rest = rest[size:]
        return size
