"""Opening a store safely, and bringing it up to date."""

import os
import sqlite3
import stat
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from pydantic import ValidationError

from adjudicate.errors import StoreError
from adjudicate.model import traits
from adjudicate.model.progress import Progress, silently
from adjudicate.store.attempts import Attempts
from adjudicate.store.connection import Connection, damaged, error_code, explain
from adjudicate.store.contents import TraitIds
from adjudicate.store.filesystem import journal_mode

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"adjd")
SCHEMA = Path(__file__).with_name("schema.sql")

_CHECK_WHOLE_BELOW_BYTES = 16 * 1024 * 1024
_creating = threading.Lock()


def connect(
    path: Path, *, create: bool, read_only: bool = False, progress: Progress = silently
) -> Connection:
    """Open a store, bringing its format up to date. Anything else is refused untouched.

    An older store that is `read_only`, or cannot be written, is upgraded in a temporary copy.
    """
    _check_file(path, create=create)
    if path.stat().st_size and not is_store(path):
        raise StoreError(path, "this is not an adjudicate store. It was left untouched.")
    try:
        connection = Connection(path, _access(path))
        try:
            _prepare(connection, read_only, progress)
        except BaseException:
            connection.sqlite.close()
            raise
    except sqlite3.Error as error:
        raise explain(path, error) from error
    except ValidationError as error:
        raise damaged(path, "an attempt cannot be read") from error
    return connection


def is_store(path: Path) -> bool:
    """Whether a file says that it is a store. It is not changed."""
    with suppress(OSError, sqlite3.Error):
        # Immutable, since merely connecting to a database can checkpoint or recover it.
        if path.is_file():
            uri = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
            with closing(sqlite3.connect(uri, uri=True)) as file:
                file.execute("PRAGMA writable_schema = ON")  # So that one cut short is known too.
                return bool(file.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
    return False


def _check_file(path: Path, *, create: bool) -> None:
    """Only SQLite may open a store: closing any other handle drops the process's locks on it."""
    try:
        with _creating:
            if create and not path.exists():
                path.touch(0o600)
        mode = path.stat().st_mode
        # A read of a read-only store leaves these behind, read-only too.
        for log in (Path(f"{path.resolve()}{end}") for end in ("-wal", "-shm")):
            if os.access(path, os.W_OK) and not os.access(log, os.W_OK):
                with suppress(FileNotFoundError, PermissionError):
                    log.chmod(stat.S_IMODE(mode))
    except FileNotFoundError as error:
        advice = "its folder does not exist" if create else "import a run first, or use --db"
        raise StoreError(path, f"there is no store here: {advice}.") from error
    except OSError as error:
        raise StoreError(path, f"the store cannot be opened: {error.strerror}.") from error
    if not stat.S_ISREG(mode) or not os.access(path, os.R_OK):
        cause = "you may not read it" if stat.S_ISREG(mode) else "it is not a file"
        raise StoreError(path, f"the store cannot be opened: {cause}.")


def _access(path: Path) -> str:
    # In a folder that is read-only no log can be made, and so none is there to be read.
    no_log = not os.access(path.resolve().parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return "mode=ro&immutable=1" if no_log else "mode=rw"


def _prepare(connection: Connection, read_only: bool, progress: Progress) -> None:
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
        raise damaged(path, " ".join(finding.split()))
    writable = not read_only and connection.access == "mode=rw" and os.access(path, os.W_OK)
    if version < FORMAT_VERSION or _stale_snapshots(connection):
        if not writable:
            connection.move_to_private_copy()
        # Each attempt is read once for its traits, and in format 1 once more to be moved.
        size = version and connection.value("SELECT count(*) FROM attempts")
        with progress("Upgrading the store", size * (1 + (version == 1))) as advance:
            _upgrade(connection, advance)
        connection.execute(f"PRAGMA query_only = {not writable}")
    mode = journal_mode(path)
    if writable and connection.value("PRAGMA journal_mode") != mode:
        _switch_journal(connection, mode)


def _upgrade(connection: Connection, advance: Callable[[int], None]) -> None:
    """In one transaction, so that a kill leaves the store as it was."""
    if not connection.value("PRAGMA page_count"):
        connection.path.chmod(0o600)
        # Transcripts run to a few KB, and would leave much of each default page empty.
        connection.execute("PRAGMA page_size = 16384")
    # Tables are rebuilt under their old names, which SQLite's foreign keys would take for deletion.
    with connection.setting("foreign_keys", 0), connection.transaction():
        if connection.value("SELECT 1 FROM sqlite_master"):
            _migrate(connection, advance)
        else:
            _create(connection)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        _refresh_traits(connection, advance)


def _create(connection: Connection) -> None:
    """What the migrations would come to, in a tenth of their time."""
    # One by one, since `executescript` would end the transaction.
    for statement in SCHEMA.read_text(encoding="utf-8").split(";\n\n"):
        connection.execute(statement)
    connection.execute("ANALYZE sqlite_master")  # Loads the planner's statistics.


def _migrate(connection: Connection, advance: Callable[[int], None]) -> None:
    from adjudicate.store.migrations import migrations

    connection.sqlite.create_function("advance", 1, advance)  # For a step to report through.
    migrations.apply(connection.db)


def _stale_snapshots(connection: Connection) -> list[int]:
    query = "SELECT id FROM snapshots WHERE run NOT NULL AND traits_version != ?"
    return connection.column(query, [traits.VERSION])


def _refresh_traits(connection: Connection, advance: Callable[[int], None]) -> None:
    ids = TraitIds(connection)
    for snapshot in _stale_snapshots(connection):
        lineage = connection.value("SELECT lineage FROM snapshots WHERE id = ?", [snapshot])
        for page in Attempts(connection).pages(snapshot):
            connection.many(
                "UPDATE memberships SET traits = ? WHERE lineage = ? AND attempt = ? AND row = ?",
                [(ids[traits.traits_of(each)], lineage, each.id, row) for row, each in page],
            )
            advance(len(page))
    connection.execute("UPDATE snapshots SET traits_version = ?", [traits.VERSION])


def _switch_journal(connection: Connection, mode: str) -> None:
    try:
        connection.execute(f"PRAGMA journal_mode = {mode}")
    except sqlite3.OperationalError as error:
        # Going without the log is only slower, so that switch can wait. The other cannot.
        harmless = sqlite3.SQLITE_BUSY if mode == "wal" else None
        if error_code(error) not in (sqlite3.SQLITE_READONLY, harmless):
            raise
