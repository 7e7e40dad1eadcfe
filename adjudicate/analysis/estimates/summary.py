"""Everything that follows from a run's sample and labels. Its dump is `summary --json`."""

from collections import Counter, defaultdict
from typing import Literal

import samplers
from adjudicate.analysis.estimates.bounds import BoundGate, ReadsNeeded
from adjudicate.analysis.estimates.figures import (
    Missed,
    Precision,
    RunningFigures,
    any_read,
    figures_of,
    missed_of,
    precision_of,
)
from adjudicate.analysis.estimates.reading import Reading, tallies
from adjudicate.model import Design, Drift, Headline, Interval, Model, Outcome, Plan, Run, Sample
from adjudicate.model.base import empty_list
from adjudicate.model.sample import Request
from adjudicate.store import Store


class TierProgress(Model):
    outcome: Outcome
    name: str
    size: int
    drawn: int
    read: int
    failures: int


class Method(Model):
    """How the sample was drawn."""

    number: int
    samples_drawn: int
    """For this run in all. Drawing again until the numbers please is cheating, so it shows."""
    seed: int
    algorithm: int
    design: Design
    plans: list[Plan]
    """The planned size, then the size after each top-up."""
    top_ups: int
    tiers: list[TierProgress]


class Drawn(Method):
    """What `sample` did."""

    run: str
    change: Literal["new", "topped_up", "unchanged"]
    hits: int
    passes: int
    """How many of each are drawn in all."""
    since_draw: Drift
    larger_than_asked: bool
    """A sample never shrinks."""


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
    categories: list[CategoryFigures]
    unread_categories: list[str]
    gates: list[BoundGate] = empty_list()
    reads_needed: list[ReadsNeeded] = empty_list()

    @property
    def measured(self) -> int:
        """The denominator of `failure_rate`."""
        return self.precision.population + self.missed.population


def summarise(store: Store, run: Run, *, viewer: str | None = None) -> Summary:
    """With a viewer, only the attempts that this reviewer has labelled count."""
    sample = store.samples.current(run)
    reading = Reading(store, run, sample, viewer)
    core = figures_of(store, run, sample, reading, viewer)
    hits, passes = reading.side(Outcome.HIT), reading.side(Outcome.PASS)
    measured = core.precision.population + core.missed.population
    hit_counts, pass_counts = tallies(hits), tallies(passes)
    exact = all(tier.exact for tier in hit_counts + pass_counts)
    failures = recall = None
    if measured and any_read(hits) and any_read(passes):
        failures = samplers.all_failures(hit_counts, pass_counts)
        recall = samplers.recall(hit_counts, pass_counts)
    categories = _categories(store, run, reading, viewer)
    return Summary(
        **dict(core),
        run=run.name,
        harness=run.origin.harness,
        decided_by=run.decided_by,
        fingerprint=store.runs.configuration(run).fingerprint,
        headline=run.origin.headline,
        failures=Interval.of(failures, exact=exact),
        failure_rate=Interval.of(failures, measured, exact=exact),
        recall=Interval.of(recall, exact=exact),
        issue_yield=core.confirmed_issues / core.precision.read if core.precision.read else None,
        sample=method(store, run, sample, reading) if sample else None,
        categories=categories,
        unread_categories=[row.category for row in categories if not row.labelled],
    )


def method(store: Store, run: Run, sample: Sample, reading: Reading) -> Method:
    return Method(
        number=sample.number,
        samples_drawn=store.samples.count(run),
        seed=sample.seed,
        algorithm=sample.algorithm,
        design=sample.design,
        plans=sample.plans,
        top_ups=sample.top_ups,
        tiers=[
            TierProgress(
                outcome=each.tier.outcome,
                name=each.tier.name,
                size=each.tier.size,
                drawn=each.drawn,
                read=len(each.prefix) - each.skipped,
                failures=each.tally.failures,
            )
            for each in reading.tiers
        ],
    )


def drawn(store: Store, run: Run, asked: Request, before: Sample | None, sample: Sample) -> Drawn:
    plan = sample.plans[-1]
    sizes = ((asked.hits, plan.hits), (asked.passes, plan.passes))
    kept = before is not None and before.id == sample.id
    return Drawn(
        **dict(method(store, run, sample, Reading(store, run, sample))),
        run=run.name,
        change="unchanged" if before == sample else "topped_up" if kept else "new",
        hits=plan.hits,
        passes=plan.passes,
        since_draw=sample.drift,
        larger_than_asked=any(isinstance(reads, int) and reads < size for reads, size in sizes),
    )


def _categories(
    store: Store, run: Run, reading: Reading, viewer: str | None
) -> list[CategoryFigures]:
    """Counts are of the run as it stands, and estimates of the run as it was drawn from."""
    cells = {cell.id: cell for cell in store.runs.cells(run.snapshot)}
    drawn_from, verdicts = cells, reading.verdicts
    if reading.snapshot != run.snapshot:
        drawn_from = {cell.id: cell for cell in store.runs.cells(reading.snapshot)}
        verdicts = store.labels.verdicts(run.snapshot, viewer)
    parts = reading.by_category(drawn_from)
    labelled_cells = store.attempts.cell_of(run.snapshot, verdicts).values()
    labelled = Counter(cells[cell].category for cell in labelled_cells)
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
            precision=precision_of(parts[name, Outcome.HIT]),
            missed=missed_of(parts[name, Outcome.PASS]),
        )
        for name, size in sorted(sizes.items())
    ]
