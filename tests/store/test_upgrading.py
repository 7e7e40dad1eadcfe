"""Stores that release 1 wrote, on their way to the present format."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from adjudicate.model import traits
from adjudicate.store import Store

TESTS = Path(__file__).parent.parent
KILLED_AT_STATEMENT = """
import os, sys
from pathlib import Path
from adjudicate.store import opening

upgrade = opening._upgrade

def doomed(connection, advance):
    connection.execute("PRAGMA cache_size = 2")  # So that changes reach the disk early.
    kill = lambda sql: sys.argv[2] in sql and os.kill(os.getpid(), 9)
    connection.sqlite.set_trace_callback(kill)
    upgrade(connection, advance)

opening._upgrade = doomed
opening.connect(Path(sys.argv[1]), create=False)
"""


@pytest.fixture(autouse=True, params=["store/formats/1.db", "released/1/store.db"])
def old_store(request, store_path):
    shutil.copyfile(TESTS / request.param, store_path)


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


@pytest.mark.parametrize("view", ["v_attempts", "v_labels", "v_issues"])
def test_the_public_views_keep_their_rows(store_path, view):
    before = query(store_path, f"SELECT * FROM {view} ORDER BY 1, 2, 3")
    Store.open(store_path).close()
    after = query(store_path, f"SELECT * FROM {view} ORDER BY 1, 2, 3")
    assert before and [row[: len(before[0])] for row in after] == before


def test_its_columns_agree_with_its_attempts_and_its_keys_hold(store):
    assert store.connection.column("PRAGMA foreign_key_check") == []
    for run in store.runs.all():
        rows = store.connection.execute(
            """
            SELECT prompt, response, m.transcript, m.reply, t.body FROM v_attempts v
            JOIN members m ON m.attempt = v.id AND m.snapshot = ? JOIN traits t ON t.id = m.traits
            WHERE v.run = ? ORDER BY m.row
            """,
            [run.snapshot, run.name],
        )
        assert list(map(tuple, rows)) == [
            (a.prompt, a.reply, a.text_digest, a.reply_digest, traits.traits_of(a).to_json())
            for page in store.attempts.pages(run.snapshot)
            for _, a in page
        ]


@pytest.mark.parametrize(
    "statement", ["DELETE FROM old_attempts", "DROP TABLE old_cells", "COMMIT"]
)
def test_a_kill_leaves_the_old_store_whole(store_path, statement):
    before = dump(store_path)
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_STATEMENT, store_path, statement])
    assert killed.returncode == -signal.SIGKILL
    assert dump(store_path) == before
    assert query(store_path, "PRAGMA user_version") == [(1,)]
    with Store.open(store_path) as store:
        assert store.runs.all()


def test_a_read_only_one_is_read_as_it_is_and_refuses_a_label(cli, store_path, monkeypatch):
    [(attempt,)] = query(store_path, "SELECT min(id) FROM v_attempts")
    before = store_path.read_bytes()
    # Root may write to anything, so the file's mode would not do.
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    assert cli.json("summary")["precision"]["read"] > 0
    assert "read-only" in cli("label", attempt, "unsure", status=2).stderr
    assert store_path.read_bytes() == before


def test_traits_of_another_version_are_worked_out_again(store):
    right = query(store.path, "SELECT traits FROM memberships")
    store.connection.execute("UPDATE memberships SET traits = NULL")
    store.connection.execute("UPDATE snapshots SET traits_version = -1")
    Store.open(store.path).close()
    assert query(store.path, "SELECT traits FROM memberships") == right


def test_a_damaged_attempt_is_named_and_the_store_is_left_as_it_was(cli, store_path):
    with closing(sqlite3.connect(store_path)) as database, database:
        database.execute("UPDATE attempts SET body = '{' WHERE row = 3")
    before = dump(store_path)
    assert "damaged" in cli("runs", status=2).stderr
    assert dump(store_path) == before
