"""Looking for missed failures."""

from typing import TYPE_CHECKING

from adjudicate.project.base import RunName, Subject, find_run

if TYPE_CHECKING:
    from adjudicate.ranking.advisor import Advisor


class Hunting(Subject):
    def advisor(self, run: RunName = None) -> "Advisor":
        """The hunt and the suggestions as futures, for the app. Internal: it may change."""
        from adjudicate.ranking.advisor import Advisor

        with self._store() as store:
            return Advisor(store.path, find_run(store, run).id, self.reviewer)
