"""What a run shows before anyone has read it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from adjudicate.errors import UserError
from adjudicate.model import Run
from adjudicate.model.progress import silently
from adjudicate.project.base import RunName, Subject, find_run

if TYPE_CHECKING:
    from adjudicate.analysis.audit.findings import Audit
    from adjudicate.analysis.rates import Rates

_ATTEMPTS_IN_A_SECOND = 100_000


class Auditing(Subject):
    def audit(self, run: RunName = None) -> Audit:
        """What to check before believing a run. It needs no labels."""
        from adjudicate.analysis.audit.findings import audit

        with self._store() as store:
            found = find_run(store, run)
            with self._progress("Auditing", found) as advance:
                return audit(store, found, advance)

    def rates(
        self, run: RunName = None, *, category: str | None = None, limit: int | None = None
    ) -> Rates:
        """Each payload's hits over its completed trials on each target, the surest first.

        `category` is a name or a glob. `limit` is how many payloads to list; None lists all.
        """
        from adjudicate.analysis.rates import rates

        if limit is not None and limit < 0:
            raise UserError(f"The limit is {limit}, and cannot be below 0.")
        with self._store() as store:
            found = find_run(store, run)
            with self._progress("Counting trials", found) as advance:
                result = rates(store, found, limit, category, advance)
        if category is not None and not result.total:
            raise UserError(f"No category of {result.run} matches '{category}'.")
        return result

    def _progress(self, task: str, run: Run) -> AbstractContextManager[Callable[[int], None]]:
        progress = self._home.progress if run.attempts >= _ATTEMPTS_IN_A_SECOND else silently
        return progress(task, run.attempts)
