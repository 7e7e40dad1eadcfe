"""One connection to the store's file: reading it, and writing to it in turns."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adjudicate.errors import StoreError

if TYPE_CHECKING:
    from sqlite_utils import Database

ANY_SHARD = f"m.shard IN {tuple(range(16))}"
"""Lets a search of `members m` by source id, payload or transcript use its index."""

_PATIENCE_SECONDS = 30
_POLL_MILLISECONDS = 2
_LOG_SLACK = 16
"""How many times its usual length the log may reach if checkpoints aside fall behind."""
_ROWS_PER_STEP = 15_000

Parameters = Sequence[Any] | Mapping[str, Any]


class Connection:
    def __init__(
        self, path: Path, access: str = "mode=rw", before_writing: Callable[[], None] = lambda: None
    ) -> None:
        self._before_writing = before_writing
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

    def many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self.sqlite.executemany(sql, rows)

    def temporary(self, table: str, definition: str) -> None:
        """Make an empty table that only this connection sees."""
        self.execute(f"DROP TABLE IF EXISTS temp.{table}")
        self.execute(f"CREATE TEMP TABLE {table} {definition}")

    @contextmanager
    def setting(self, pragma: str, value: int | str) -> Iterator[None]:
        usual = self.value(f"PRAGMA {pragma}")
        self.execute(f"PRAGMA {pragma} = {value}")
        try:
            yield
        finally:
            self.execute(f"PRAGMA {pragma} = {usual}")

    def move_to_private_copy(self) -> None:
        """Go on with a temporary copy of the store, which disappears when it is closed."""
        copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        copy.row_factory = sqlite3.Row
        with closing(self.sqlite) as original:
            original.backup(copy)
        self.sqlite = copy

    def insert(self, table: str, **row: object) -> int:
        """Add a row and return its rowid."""
        # sqlite-utils takes several times as long, and a file's rows all hold the write lock.
        query = f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
        return self.execute(query, row).lastrowid or 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write all or nothing. Once the outermost one ends, the change is on disk."""
        if self.sqlite.in_transaction:
            yield
            return
        try:
            self._take_turn()
            self._before_writing()
            yield
            self.sqlite.commit()
        except sqlite3.Error as error:
            raise explain(self.path, error) from error
        finally:
            self.sqlite.rollback()

    def _take_turn(self) -> None:
        # SQLite's own wait backs off to 100 ms, and would miss the gaps that an import leaves.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with self.setting("busy_timeout", _POLL_MILLISECONDS):
            while not self.sqlite.in_transaction:
                try:
                    self.execute("BEGIN IMMEDIATE")
                except sqlite3.OperationalError as error:
                    if error_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise

    @contextmanager
    def bulk_step(self, *, checked: bool = True) -> Iterator[None]:
        """One short transaction of a long job, followed by a gap for reviewers to write in.

        Unchecked, foreign keys are not enforced: for a statement that itself follows them.
        """
        time.sleep(max(self._gap_ends - time.monotonic(), 0))
        # The job's last, ordinary transaction is what syncs these to disk.
        with (
            self.setting("synchronous", "NORMAL"),
            self.setting("foreign_keys", int(checked)),
            self.transaction(),
        ):
            yield
        self._gap_ends = time.monotonic() + _POLL_MILLISECONDS * 1.5 / 1000

    def in_steps(
        self,
        statement: str,
        table: str,
        key: str,
        parameters: Mapping[str, Any] | None = None,
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        """Run a statement for one range of `table`'s keys after another, put where `{step}` is."""
        step = statement.format(step=f"{key} BETWEEN :first AND :last")
        names, where = dict(parameters or {}), ""
        while True:
            keys = f"SELECT {key} FROM {table} {where} ORDER BY 1 LIMIT {_ROWS_PER_STEP}"
            bounds = f"SELECT min({key}), max({key}), count(*) FROM ({keys})"
            [(first, last, count)] = self.execute(bounds, names)
            if last is None:
                return
            names, where = names | {"first": first, "last": last}, f"WHERE {key} > :last"
            with self.bulk_step(checked=False):
                self.execute(step, names)
            advance(count)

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
        with (
            self.setting("wal_autocheckpoint", usual * _LOG_SLACK),
            ThreadPoolExecutor(1) as thread,
        ):
            yield start


def error_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def damaged(path: Path, finding: str) -> StoreError:
    return StoreError(
        path,
        f"the store is damaged ({finding}). It was left untouched: restore a copy, or salvage "
        "it with the sqlite3 shell's .recover command.",
    )


def explain(path: Path, error: sqlite3.Error) -> StoreError:
    match error_code(error):
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return damaged(path, str(error))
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
