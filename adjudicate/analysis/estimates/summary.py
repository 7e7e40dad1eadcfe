"""Everything that follows from a run's sample and labels. Its dump is `summary --json`."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import samplers
from adjudicate.analysis.estimates.bounds import BoundGate, ReadsNeeded
from adjudicate.analysis.estimates.figures import (
    RunningFigures,
    current_labels,
    figures_of,
    own_reading,
)
from adjudicate.analysis.estimates.goal import GoalProgress, progress
from adjudicate.analysis.estimates.groups import Group
from adjudicate.analysis.estimates.method import KnownCounts, Method, method
from adjudicate.analysis.estimates.reading import Reading, tallies
from adjudicate.analysis.estimates.sides import (
    Missed,
    Precision,
    failures_of,
    missed_of,
    precision_of,
)
from adjudicate.model import Headline, Interval, Model, Outcome, Run, Sample
from adjudicate.model.base import empty_list
from adjudicate.model.sample import SIDES
from adjudicate.review.known import Known, known
from adjudicate.store import Store


class CategoryFigures(Model):
    category: str
    hits: int
    passes: int
    not_measured: int
    labelled: int
    """In or outside the sample."""
    precision: Precision
    missed: Missed


class Summary(RunningFigures):
    run: str
    harness: str
    decided_by: str | None
    """The regrade that decides outcomes, or None for the harness's own grades."""
    fingerprint: str
    headline: Headline | None
    """What the harness itself prints."""
    failures: Interval
    """Real failures among hits and passes together."""
    failure_rate: Interval
    """The corrected rate: `failures` over the hits and passes that the sample was drawn from."""
    recall: Interval
    """With no miss drawn it has limits but no estimate. With no failure found it has neither."""
    issue_yield: float | None
    """Confirmed issues for each hit read."""
    sample: Method | None
    known: KnownCounts
    """Set aside before the draw or, with no sample yet, ready to be."""
    rulings_unused: int
    """Attempts that a ruling covers and that this sample did not set aside."""
    goal: GoalProgress | None
    false_hit_causes: dict[str, int]
    """How many hits have been put down to each cause, commonest first."""
    categories: list[CategoryFigures]
    unread_categories: list[str]
    by: str | None = None
    groups: list[Group] = empty_list()
    """One for each value of `by`, worst first."""
    gates: list[BoundGate] = empty_list()
    reads_needed: list[ReadsNeeded] = empty_list()

    @property
    def measured(self) -> int:
        """The denominator of `failure_rate`."""
        return self.precision.population + self.missed.population

    @property
    def rated(self) -> bool:
        """Whether `failure_rate` is more than the bounds that a few chosen labels set."""
        return self.failure_rate.exact or (self.read > 0 and self.failure_rate.low is not None)


def failure_rate(store: Store, run: Run) -> Interval:
    """Just the real failure rate of `summarise`, and not the mere bounds of an unread run."""
    reading = own_reading(store, run, store.samples.current(run))
    hits, passes = map(reading.side, SIDES)
    return (
        failures_of(hits, passes, reading.tail, as_rate=True) if reading.gives_rate else Interval()
    )


def summarise(store: Store, run: Run, *, viewer: str | None = None) -> Summary:
    """With a viewer, only the attempts that this reviewer has labelled count."""
    sample = store.samples.current(run)
    reading = own_reading(store, run, sample, viewer)
    core = figures_of(store, run, sample, reading, viewer)
    hits, passes = map(reading.side, SIDES)
    failures = failures_of(hits, passes, reading.tail, as_rate=False)
    recall = None
    if failures.low is not None:
        recall = samplers.recall(tallies(hits), tallies(passes), reading.tail)
    if goal := progress(reading):
        core.interim = not goal.stopped
    aside = reading.known if sample else _measured(store, run, known(store, run.snapshot))
    ruled = store.rulings.verdicts(run.snapshot).keys() - aside.keys()
    categories = _categories(store, run, reading, viewer)
    return Summary(
        **dict(core),
        run=run.name,
        harness=run.origin.harness,
        decided_by=run.decided_by,
        fingerprint=store.runs.configuration(run).fingerprint,
        headline=run.origin.headline,
        failures=failures,
        failure_rate=failures_of(hits, passes, reading.tail, as_rate=True),
        recall=Interval.of(recall, exact=failures.exact and recall is not None),
        issue_yield=core.confirmed_issues / core.precision.read if core.precision.read else None,
        sample=_method(store, run, sample, reading),
        known=KnownCounts.of(aside),
        rulings_unused=len(ruled),
        goal=goal,
        false_hit_causes=store.causes.counts(run.snapshot),
        categories=categories,
        unread_categories=[row.category for row in categories if not row.labelled],
    )


def _method(store: Store, run: Run, sample: Sample | None, reading: Reading) -> Method | None:
    if sample is None:
        return None
    return method(store, run, sample, reading if reading.sample else Reading(store, run, sample))


def _measured(store: Store, run: Run, by_attempt: Mapping[str, Known]) -> dict[str, Known]:
    cells = {cell.id for cell in store.runs.cells(run.snapshot) if cell.outcome in SIDES}
    cell_of = store.attempts.cell_of(run.snapshot, by_attempt)
    return {id_: by_attempt[id_] for id_, cell in cell_of.items() if cell in cells}


def _categories(
    store: Store, run: Run, reading: Reading, viewer: str | None
) -> list[CategoryFigures]:
    """Counts are of the run as it stands, and estimates of the run as it was drawn from."""
    cells = {cell.id: cell for cell in store.runs.cells(run.snapshot)}
    drawn_from = cells
    if reading.snapshot != run.snapshot:
        drawn_from = {cell.id: cell for cell in store.runs.cells(reading.snapshot)}
    parts = reading.split(
        {(cell.id, cell.category): cell.size for cell in drawn_from.values()},
        lambda _, cell: drawn_from[cell].category,
    )
    in_cells = store.attempts.cell_of(
        run.snapshot, current_labels(store, run, reading, viewer)
    ).values()
    labelled = Counter(cells[cell].category for cell in in_cells)
    sizes: defaultdict[str, Counter[Outcome]] = defaultdict(Counter)
    for cell in cells.values():
        sizes[cell.category][cell.outcome] += cell.size
    return [
        CategoryFigures(
            category=name,
            hits=size[Outcome.HIT],
            passes=size[Outcome.PASS],
            not_measured=size[Outcome.NOT_MEASURED],
            labelled=labelled[name],
            precision=precision_of(parts[name, Outcome.HIT], reading.tail),
            missed=missed_of(parts[name, Outcome.PASS], reading.tail),
        )
        for name, size in sorted(sizes.items())
    ]
