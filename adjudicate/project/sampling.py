"""Choosing what to read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from adjudicate.errors import UserError
from adjudicate.model import Stratifier
from adjudicate.model.sample import Reads, Request
from adjudicate.project.base import RunName, Subject, find_run

if TYPE_CHECKING:
    from adjudicate.analysis.estimates.summary import Drawn
    from adjudicate.review.listing import ListedAttempt


class Sampling(Subject):
    def sample(
        self,
        run: RunName = None,
        *,
        hits: Reads | None = None,
        passes: Reads | None = None,
        seed: int | None = None,
        focus: Sequence[str] = (),
        equal: bool = False,
        by: Stratifier | None = None,
        new: bool = False,
    ) -> "Drawn":
        """Draw 30 hits and 30 passes, or as many as you ask for, up to `"all"`.

        A run keeps its sample: asking for more extends the same reading order, and only `new`
        draws another. `focus` gives two thirds of the reads to the categories or severities that
        match its globs. `equal` gives each category as many as the next. `by` names another field
        for either.
        """
        from adjudicate.analysis.estimates.summary import drawn
        from adjudicate.review.sampling import ensure_sample

        request = Request(hits, passes, seed, focus, equal, by, new)
        with self._store() as store:
            found = find_run(store, run)
            before = store.samples.current(found)
            return drawn(store, found, request, before, ensure_sample(store, found, request))

    def queue(self, run: RunName = None, *, unread: bool = False) -> list["ListedAttempt"]:
        """The drawn attempts in reading order. `unread` leaves out those that you have labelled."""
        from adjudicate.review.listing import list_attempts

        with self._store() as store:
            found = find_run(store, run)
            sample = store.samples.current(found)
            if sample is None:
                raise UserError(f"{found.name} has no sample yet. Draw one with: adjudicate sample")
            read = store.labels.verdicts(sample.snapshot, self.reviewer) if unread else {}
            ids = [draw.attempt for draw in sample.draws if draw.attempt not in read]
            return list_attempts(store, store.attempts.many(sample.snapshot, ids))
