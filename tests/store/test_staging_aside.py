"""A large import is written by a second process."""

import os
import pickle
import signal
import subprocess
import sys

import pytest

from adjudicate.errors import StoreError
from adjudicate.store import staging, staging_aside
from tests.factories import add_run, make_attempts

KILLED_PART_WAY = """
import os, sys
from pathlib import Path
from adjudicate.store import Store, staging
from tests.factories import add_run, make_attempts

def attempts():
    yield from make_attempts(passes=2000)
    os.kill(os.getpid(), 9)

staging._BYTES_PER_STEP = 50_000
add_run(Store.open(Path(sys.argv[1])), attempts())
"""


@pytest.fixture
def children(monkeypatch):
    """The writing processes that the test starts."""
    started = []

    def start(*args, **options):
        started.append(subprocess.Popen(*args, **options))
        return started[-1]

    monkeypatch.setattr(staging, "_BYTES_PER_STEP", 5_000)
    monkeypatch.setattr(staging_aside, "Popen", start)
    return started


def test_it_stores_what_one_process_would(store, children, monkeypatch):
    attempts = make_attempts(40, 150, 10, categories=("a", "b"))
    aside = add_run(store, attempts)
    monkeypatch.undo()
    within = add_run(store, reversed(attempts), "within")
    assert len(children) == 1
    assert list(store.attempts.each(aside.snapshot)) == attempts
    assert store.snapshots.same_content(aside.snapshot, within.snapshot)
    assert store.runs.configuration(aside) == store.runs.configuration(within)


@pytest.fixture
def launcher(tmp_path):
    """Starts Python as a child of its own, as the python.exe of a Windows venv does."""
    path = tmp_path / "python"
    path.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    path.chmod(0o700)
    return path


def test_it_works_through_a_launcher(store, children, launcher, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(launcher))
    assert add_run(store, make_attempts(passes=300)).attempts == 300
    assert children[0].args[0] == str(launcher)


def test_it_writes_nothing_once_nobody_listens(store):
    """Steps can still be waiting in its input when the importer dies."""
    unread, output = os.pipe()
    os.close(unread)
    steps = [*staging.in_steps(make_attempts(passes=3)), None]
    child = subprocess.run(
        [sys.executable, "-c", staging_aside._CHILD, store.path],
        input=b"".join(map(pickle.dumps, steps)),
        stdout=output,
        stderr=subprocess.PIPE,
    )
    os.close(output)
    assert (child.returncode, child.stderr) == (1, b"")
    assert store.connection.value("SELECT count(*) FROM snapshots") == 0


def test_its_death_is_a_clear_error_and_leaves_nothing(store, children):
    def attempts():
        yield from make_attempts(passes=200)
        os.kill(children[0].pid, signal.SIGKILL)
        yield from make_attempts(hits=2000)

    with pytest.raises(StoreError, match="ended early"):
        add_run(store, attempts())
    assert store.connection.value("SELECT count(*) FROM transcripts") == 0


def test_its_error_reaches_the_caller(store, children):
    store.connection.execute(
        "CREATE TRIGGER refuse BEFORE INSERT ON attempts BEGIN SELECT raise(ABORT, 'no room'); END"
    )
    with pytest.raises(StoreError, match="no room"):
        add_run(store, make_attempts(passes=3000))


def test_it_ends_quietly_when_the_import_is_killed(store):
    # This returns only once the second process has closed the standard error that they share.
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_PART_WAY, store.path], capture_output=True
    )
    assert (killed.returncode, killed.stderr) == (-signal.SIGKILL, b"")
    assert add_run(store, make_attempts(hits=1)).attempts == 1
    assert store.connection.value("SELECT count(*) FROM transcripts") == 1


def test_one_that_started_early_is_used_or_else_ended(store, children):
    with store.snapshots.writing(size=10**9):
        store.snapshots.stage(make_attempts(hits=1))
        assert store.connection.value("SELECT count(*) FROM attempts") == 1
    with pytest.raises(KeyboardInterrupt), store.snapshots.writing(size=10**9):
        raise KeyboardInterrupt
    assert [child.poll() is not None for child in children] == [True, True]
