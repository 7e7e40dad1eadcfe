"""What the labels say of a run, and of one run against another."""

from typing import TYPE_CHECKING

from adjudicate.project.base import RunName, Subject, find_run

if TYPE_CHECKING:
    from adjudicate.analysis.compare.runs import Comparison
    from adjudicate.analysis.estimates.summary import Summary


class Estimating(Subject):
    def summary(
        self,
        run: RunName = None,
        *,
        min_precision: float | None = None,
        max_missed: int | None = None,
        reach_precision: float | None = None,
        reach_missed: int | None = None,
    ) -> "Summary":
        """The grader's precision, its missed failures and the real failure rate.

        `min_precision` and `max_missed` add `gates`, which need a sample that is wholly read.
        `reach_precision` and `reach_missed` add `reads_needed`: how much more reading would show
        that bound.
        """
        from adjudicate.analysis.estimates.bounds import bounds, gate, reads_needed
        from adjudicate.analysis.estimates.reading import Reading
        from adjudicate.analysis.estimates.summary import summarise

        gates, aims = bounds(min_precision, max_missed), bounds(reach_precision, reach_missed)
        with self._store() as store:
            found = find_run(store, run)
            summary = summarise(store, found)
            if gates or aims:
                sample = store.samples.current(found)
                reading = Reading(store, found, sample)
                summary.gates = [gate(sample, reading, bound) for bound in gates]
                summary.reads_needed = [reads_needed(reading, bound) for bound in aims]
        return summary

    def compare(self, before: RunName, after: RunName) -> "Comparison":
        """Two runs side by side, as far as they were measured alike."""
        from adjudicate.analysis.compare.runs import compare

        with self._store() as store:
            return compare(store, find_run(store, before), find_run(store, after))
