"""Which hits belong together."""

from typing import TYPE_CHECKING

from adjudicate.project.base import RunName, Subject, find_attempt, find_run

if TYPE_CHECKING:
    from adjudicate.ranking.advice import Group, Similar, Suggestion


class Suggesting(Subject):
    def suggest(self, attempt: str) -> "list[Suggestion]":
        """Rank the issues for an attempt, likeliest first."""
        from adjudicate.ranking.suggest import Suggester

        with self._store() as store:
            run, found = find_attempt(store, attempt)
            return Suggester(store, run.id).suggest(found.id)

    def similar(self, issue: str | int, run: RunName = None, *, limit: int = 30) -> "list[Similar]":
        """List the run's unread hits in no issue that are most like an issue."""
        from adjudicate.ranking.suggest import Suggester

        with self._store() as store:
            found = store.issues.find(issue)
            return Suggester(store, find_run(store, run).id).similar(found.id, limit)

    def groups(self, run: RunName = None) -> "list[Group]":
        """Group the run's hits that are in no issue, largest group first."""
        from adjudicate.ranking.suggest import Suggester

        with self._store() as store:
            return Suggester(store, find_run(store, run).id).groups()
