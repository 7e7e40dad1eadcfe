"""One connection to the store's file: opening it safely, and writing to it in turns."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adjudicate.errors import StoreError
from adjudicate.store.filesystem import journal_mode

if TYPE_CHECKING:
    from sqlite_utils import Database

FORMAT_VERSION = 1
"""How many migrations there are. Known here so that opening a store need not load them."""
APPLICATION_ID = b"adjd"

_PATIENCE_SECONDS = 30
_POLL_MILLISECONDS = 2
_LOG_SLACK = 16
"""How many times its usual length the log may reach if checkpoints aside fall behind."""
_CHECK_WHOLE_BELOW_BYTES = 16 * 1024 * 1024

Parameters = Sequence[Any] | Mapping[str, Any]


class Connection:
    def __init__(self, path: Path, access: str = "mode=rw") -> None:
        self.path = path
        self.access = access
        self._gap_ends = 0.0
        self.sqlite = sqlite3.connect(
            f"{path.resolve().as_uri()}?{access}",
            uri=True,
            timeout=_PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,  # One thread uses it, but another may close it.
        )
        self.sqlite.row_factory = sqlite3.Row
        self.sqlite.execute("PRAGMA foreign_keys = ON")
        self.sqlite.execute("PRAGMA synchronous = FULL")

    @cached_property
    def db(self) -> "Database":
        """The sqlite-utils face. It loads NumPy where installed, so reading does without it."""
        from sqlite_utils import Database

        return Database(self.sqlite, execute_plugins=False)

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        return self.sqlite.execute(sql, parameters)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, parameters).fetchone()
        return None if row is None else row[0]

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.execute(sql, parameters)]

    def insert(self, table: str, **row: Any) -> int:
        """Add a row and return its rowid. Lists and dicts are stored as JSON."""
        rowid = self.db.table(table).insert(row).last_rowid
        assert rowid is not None
        return rowid

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write all or nothing. Once the outermost one ends, the change is on disk."""
        if self.sqlite.in_transaction:
            yield
            return
        try:
            self._take_turn()
            yield
            self.sqlite.commit()
        except sqlite3.Error as error:
            raise explain(self.path, error) from error
        finally:
            self.sqlite.rollback()

    def _take_turn(self) -> None:
        # SQLite's own wait backs off to 100 ms, and would miss the gaps that an import leaves.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        self.execute(f"PRAGMA busy_timeout = {_POLL_MILLISECONDS}")
        try:
            while not self.sqlite.in_transaction:
                try:
                    self.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
        finally:
            self.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")

    @contextmanager
    def bulk_step(self) -> Iterator[None]:
        """One short transaction of a long job, followed by a gap for reviewers to write in."""
        time.sleep(max(self._gap_ends - time.monotonic(), 0))
        # The job's last, ordinary transaction is what syncs these to disk.
        self.execute("PRAGMA synchronous = NORMAL")
        try:
            with self.transaction():
                yield
        finally:
            self.execute("PRAGMA synchronous = FULL")
        self._gap_ends = time.monotonic() + _POLL_MILLISECONDS * 1.5 / 1000

    @contextmanager
    def checkpoints_aside(self) -> Iterator[Callable[[], None]]:
        """Yield a function that starts copying the log into the store, on another thread.

        SQLite would do so itself after a commit, and keep a long job waiting on the disk.
        """
        from concurrent.futures import Future, ThreadPoolExecutor

        started: list[Future[None]] = []

        def checkpoint() -> None:
            with closing(Connection(self.path, self.access).sqlite) as other:
                other.execute("PRAGMA wal_checkpoint(PASSIVE)")

        def start() -> None:
            # One at a time, which keeps the log short. If it failed, the next write says why.
            if started:
                started.pop().exception()
            started.append(thread.submit(checkpoint))

        usual = self.value("PRAGMA wal_autocheckpoint")
        self.execute(f"PRAGMA wal_autocheckpoint = {usual * _LOG_SLACK}")
        try:
            with ThreadPoolExecutor(1) as thread:
                yield start
        finally:
            self.execute(f"PRAGMA wal_autocheckpoint = {usual}")


def connect(path: Path, *, create: bool) -> Connection:
    """Open a store, bringing its format up to date. Anything else is refused untouched."""
    _check_header(path, create=create)
    try:
        connection = _open(path)
        try:
            _prepare(connection)
        except BaseException:
            connection.sqlite.close()
            raise
    except sqlite3.Error as error:
        raise explain(path, error) from error
    return connection


def _check_header(path: Path, *, create: bool) -> None:
    # Read as bytes: merely connecting to someone else's database can checkpoint or recover it.
    try:
        descriptor = os.open(path, os.O_RDONLY | (os.O_CREAT if create else 0), 0o600)
        with os.fdopen(descriptor, "rb") as file:
            header = file.read(100)
    except FileNotFoundError as error:
        advice = "its folder does not exist" if create else "import a run first, or use --db"
        raise StoreError(path, f"there is no store here: {advice}.") from error
    except OSError as error:
        raise StoreError(path, f"the store cannot be opened: {error.strerror}.") from error
    if header and header[68:72] != APPLICATION_ID:
        raise StoreError(path, "this is not an adjudicate store. It was left untouched.")


def _open(path: Path) -> Connection:
    # In a folder that is read-only no log can be made, and so none is there to be read.
    if not os.access(path.resolve().parent, os.W_OK) and not Path(f"{path}-wal").exists():
        return Connection(path, "mode=ro&immutable=1")
    return Connection(path)


def _prepare(connection: Connection) -> None:
    path = connection.path
    version = connection.value("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise StoreError(
            path,
            f"this store was written by a newer release (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade adjudicate to open it.",
        )
    small = path.stat().st_size < _CHECK_WHOLE_BELOW_BYTES
    if small and (finding := connection.value("PRAGMA quick_check(1)")) != "ok":
        raise _damaged(path, " ".join(finding.split()))
    if version < FORMAT_VERSION:
        _migrate(connection)
    mode = journal_mode(path)
    if connection.value("PRAGMA journal_mode") != mode and connection.access == "mode=rw":
        _switch_journal(connection, mode)


def _migrate(connection: Connection) -> None:
    from adjudicate.store.migrations import migrations

    if connection.path.stat().st_size == 0:
        connection.path.chmod(0o600)
        # Transcripts run to a few KB, and would leave much of each default page empty.
        connection.execute("PRAGMA page_size = 16384")
    with connection.transaction():
        migrations.apply(connection.db)
        connection.execute(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _switch_journal(connection: Connection, mode: str) -> None:
    try:
        connection.execute(f"PRAGMA journal_mode = {mode}")
    except sqlite3.OperationalError as error:
        # Going without the log is only slower, so that switch can wait. The other cannot.
        harmless = sqlite3.SQLITE_BUSY if mode == "wal" else None
        if _code(error) not in (sqlite3.SQLITE_READONLY, harmless):
            raise


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _damaged(path: Path, finding: str) -> StoreError:
    return StoreError(
        path,
        f"the store is damaged ({finding}). It was left untouched: restore a copy, or salvage "
        "it with the sqlite3 shell's .recover command.",
    )


def explain(path: Path, error: sqlite3.Error) -> StoreError:
    match _code(error):
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return _damaged(path, str(error))
        case sqlite3.SQLITE_FULL:
            return StoreError(path, "the disk is full.")
        case sqlite3.SQLITE_READONLY:
            return StoreError(path, "the store is read-only.")
        case sqlite3.SQLITE_BUSY:
            return StoreError(path, "another program is keeping the store locked.")
        case sqlite3.SQLITE_IOERR:
            return StoreError(path, "the disk refused a read or write. It may be full.")
    return StoreError(path, f"{error}.")


def with_json(row: sqlite3.Row, *columns: str) -> dict[str, Any]:
    """A row as a dict, with the named columns parsed."""
    return {**row, **{column: json.loads(row[column]) for column in columns}}


class Queries:
    """The queries on one part of the store."""

    def __init__(self, connection: Connection) -> None:
        self._sql = connection
