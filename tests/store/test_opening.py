import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from adjudicate.errors import StoreError
from adjudicate.store import Store
from adjudicate.store.filesystem import is_remote
from adjudicate.store.migrations import migrations
from adjudicate.store.migrations.__main__ import schema
from adjudicate.store.opening import FORMAT_VERSION, SCHEMA
from tests.factories import add_run, make_attempts


def refusal(path):
    before = path.read_bytes()
    with pytest.raises(StoreError) as raised:
        Store.open(path, create=True)
    assert path.read_bytes() == before
    assert str(path) in str(raised.value)
    return str(raised.value)


def test_a_new_store_is_private_and_logged_ahead(store):
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600
    assert store.connection.value("PRAGMA journal_mode") == "wal"


def test_a_missing_store_is_not_made_by_reading(store_path):
    with pytest.raises(StoreError, match="import a run first"):
        Store.open(store_path)
    assert not store_path.exists()


def test_a_store_from_a_newer_release_is_refused(store_path):
    with Store.open(store_path, create=True) as store:
        store.connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    assert "newer release" in refusal(store_path)


def test_another_programs_database_is_refused(store_path):
    with closing(sqlite3.connect(store_path)) as other:
        other.execute("CREATE TABLE runs (id)")
    assert "not an adjudicate store" in refusal(store_path)


def test_a_text_file_is_refused(store_path):
    store_path.write_text("notes")
    assert "not an adjudicate store" in refusal(store_path)


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data[:-8192] + b"\xff" * 8192],
    ids=["cut short", "overwritten"],
)
def test_a_damaged_store_is_named_as_such(store_path, damage):
    with Store.open(store_path, create=True) as store:
        add_run(store, make_attempts(100, 100))
    store_path.write_bytes(damage(store_path.read_bytes()))
    assert "damaged" in refusal(store_path)


def test_opening_a_store_twice_keeps_the_first_ones_locks(store):
    write = (
        "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('PRAGMA journal_mode=off')"
    )
    store.runs.all()
    Store.open(store.path, create=True).close()
    other = subprocess.run([sys.executable, "-c", write, store.path], capture_output=True)
    assert b"locked" in other.stderr
    assert Path(f"{store.path}-wal").exists()


def test_a_store_made_writable_again_takes_its_log_files_with_it(store, monkeypatch):
    store.runs.all()
    logs = [Path(f"{store.path}-{end}") for end in ("wal", "shm")]
    for log in logs:
        log.chmod(0o444)
    # As for anyone but root.
    monkeypatch.setattr(os, "access", lambda path, mode: bool(path.stat().st_mode >> 6 & mode))
    Store.open(store.path).close()
    assert [stat.S_IMODE(log.stat().st_mode) for log in logs] == [0o600, 0o600]


def test_the_log_is_turned_off_on_request_and_nothing_is_lost(store_path, monkeypatch):
    with Store.open(store_path, create=True) as store:
        add_run(store, make_attempts(2, 3))
    monkeypatch.setenv("ADJUDICATE_JOURNAL", "delete")
    with Store.open(store_path) as store:
        assert store.connection.value("PRAGMA journal_mode") == "delete"
        assert store.runs.find().attempts == 5


@pytest.mark.parametrize(
    ("path", "remote"),
    [
        ("/home/kim/a.db", True),
        ("/home/scratch/a.db", False),
        ("/homework/a.db", False),
        ("/mnt/team share/a.db", True),
    ],
)
def test_network_mounts_are_recognised(path, remote):
    mounts = (
        "/dev/sda1 / ext4 rw 0 0\n"
        "auto.home /home autofs rw 0 0\n"
        "files:/home /home nfs4 rw 0 0\n"
        "tmpfs /home/scratch tmpfs rw 0 0\n"
        "//files/team /mnt/team\\040share cifs rw 0 0\n"
    )
    assert is_remote(Path(path), mounts) is remote


def test_a_new_store_is_what_the_migrations_make(store):
    assert SCHEMA.read_text(encoding="utf-8") == schema() + "\n", "Run `make schema`."
    assert not migrations.pending(store.connection.db)
    assert store.connection.value("SELECT count(*) FROM sqlite_stat1")
