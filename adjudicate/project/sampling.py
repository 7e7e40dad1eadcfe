"""Choosing what to read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from adjudicate.model import Stratifier
from adjudicate.model.sample import Reads, Request
from adjudicate.project.base import RunName, Subject, find_run

if TYPE_CHECKING:
    from adjudicate.analysis.estimates.summary import Drawn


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
