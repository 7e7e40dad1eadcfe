"""What the app asks of a run, wherever in it the reviewer is."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Generic, TypeVar

from adjudicate.files.writing import writing
from adjudicate.model import Attempt, Label, Run, Status, Verdict
from adjudicate.project.base import Home
from adjudicate.review import labels
from adjudicate.review.issues import failures_without_issue
from adjudicate.store import DEFAULT_PATH, Store
from adjudicate.store.search import Filter

T = TypeVar("T")


class Errand(Generic[T]):
    """A slow read that one thread runs and another may abandon."""

    def __init__(self, home: Home, query: Callable[[], T]) -> None:
        self._home, self._query = home, query
        self._busy: Store | None = None

    def run(self) -> T:
        self._busy = self._home.store()
        try:
            return self._query()
        finally:
            self._busy = None

    def abandon(self) -> None:
        if busy := self._busy:
            busy.interrupt()


class Lookups:
    def __init__(self, home: Home, run: Run, reviewer: str) -> None:
        self._home = home
        self.run = run
        self.reviewer = reviewer

    @property
    def _store(self) -> Store:
        return self._home.store()

    def explaining(self) -> AbstractContextManager[None]:
        """Within the block, SQLite's errors become `StoreError`."""
        return self._store.explaining()

    def errand(self, query: Callable[[], T]) -> Errand[T]:
        return Errand(self._home, query)

    def own_label(self, attempt_id: str) -> Verdict | None:
        given = reversed(self._store.labels.on(attempt_id))
        return next((label.label for label in given if label.reviewer == self.reviewer), None)

    def own_note(self, attempt_id: str) -> str:
        return self._store.labels.note(attempt_id, self.reviewer)

    def earlier_label(self, attempt: Attempt) -> Label | None:
        return labels.earlier_label(self._store, self.reviewer, attempt)

    def load(self, attempt_id: str) -> Attempt:
        return self._store.attempts.get(self.run.snapshot, attempt_id)

    def search(self, **filters: Any) -> Sequence[int]:
        """The run's rows that match, which `ids` names."""
        return self._store.search.rows(self.run.snapshot, Filter(**filters), self.reviewer)

    def ids(self, rows: Sequence[int]) -> list[str]:
        return self._store.search.ids(rows)

    def categories(self) -> list[str]:
        return sorted({cell.category for cell in self._store.runs.cells(self.run.snapshot)})

    def failures_without_issue(self) -> list[str]:
        return failures_without_issue(self._store, self.run, self.reviewer)

    def issue_title(self, issue: int) -> str:
        return self._store.issues.title(issue)

    def issue_attempts(self, issue: int) -> list[str]:
        return self._store.issues.attempts(issue)

    def issue_statuses(self) -> set[Status]:
        return self._store.issues.statuses()

    def write(self, path: Path, text: str) -> None:
        with writing(path, self._store.protected_files()) as file:
            file.write(text)

    def command(self, name: str, *options: str) -> str:
        """A command on this run and store, ready to paste."""
        store = [] if self._store.path == DEFAULT_PATH else ["--db", str(self._store.path)]
        return shlex.join(["adjudicate", *store, name, self.run.name, *options])
