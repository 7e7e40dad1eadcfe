"""What every part of `Project` stands on: the store, the reviewer, and ways to name things."""

import getpass
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Protocol, TypeAlias

from adjudicate.errors import UserError
from adjudicate.model import Attempt, Run
from adjudicate.model.progress import Progress
from adjudicate.store import Store


class Named(Protocol):
    @property
    def name(self) -> str: ...


PathName: TypeAlias = str | PathLike[str]
RunName: TypeAlias = str | int | Named | None
"""A run's name or id, or any result that describes a run. None is the run imported last."""


class Home:
    """A store's path, with one connection for each thread that has used it."""

    def __init__(self, path: Path, reviewer: str | None, progress: Progress) -> None:
        self.path = path
        self.reviewer = reviewer
        self.progress = progress
        self._stores: dict[threading.Thread, Store] = {}
        self._lock = threading.Lock()
        self.sitting = os.urandom(8).hex()
        """Marks what is done through this project, so that undo can keep to it."""

    def store(self, *, create: bool = False) -> Store:
        thread = threading.current_thread()
        with self._lock:
            if thread not in self._stores:
                for ended in [each for each in self._stores if not each.is_alive()]:
                    self._stores.pop(ended).close()
                self._stores[thread] = Store.open(self.path, create=create, progress=self.progress)
                self._stores[thread].actions.sitting = self.sitting
            return self._stores[thread]

    def close(self) -> None:
        with self._lock:
            while self._stores:
                self._stores.popitem()[1].close()


class Subject:
    """Some of the methods of `Project`."""

    def __init__(self, home: Home) -> None:
        self._home = home

    @property
    def reviewer(self) -> str:
        """Whose name goes on labels and merges."""
        try:
            return self._home.reviewer or getpass.getuser()
        except (KeyError, OSError) as error:
            raise UserError("You have no login name here. Give one with --reviewer.") from error

    @contextmanager
    def _store(self, *, create: bool = False) -> Iterator[Store]:
        """This thread's store. Within the block, SQLite's errors become `StoreError`."""
        store = self._home.store(create=create)
        with store.explaining():
            yield store


def find_run(store: Store, run: RunName) -> Run:
    if isinstance(run, int):
        return store.runs.get(run)
    return store.runs.find(run if run is None or isinstance(run, str) else run.name)


def find_attempt(store: Store, reference: str) -> tuple[Run, Attempt]:
    """By its id, the start of its id, or the id that it has in its file."""
    place = store.attempts.locate(reference)
    return store.runs.get(place.run), store.attempts.get(place.snapshot, place.attempt)
