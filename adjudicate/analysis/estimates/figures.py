"""The figures that change with every label. Cheap enough for the app to ask after each key."""

from collections.abc import Sequence
from typing import Any

import samplers
from adjudicate.analysis.estimates.reading import Reading, TierReading, tallies
from adjudicate.model import Cause, Drift, Interval, Model, Outcome, Run, Sample, Verdict
from adjudicate.store import Store


class Side(Interval):
    """What was read of the hits or of the passes."""

    population: int
    """How many there were when the sample was drawn."""
    drawn: int
    read: int
    """Labelled in reading order, the unsure ones included."""
    unsure: int
    skipped: int
    found_outside: int
    """Failures labelled outside the sample, or ahead of its order. They enter no rate."""
    weighted: bool
    """Whether it has several tiers, so that the estimate is not the plain share of the counts."""

    @property
    def decided(self) -> int:
        return self.read - self.unsure

    @property
    def waiting(self) -> int:
        return self.drawn - self.read - self.skipped


class Precision(Side):
    """The share of hits that are real failures."""

    confirmed: int


class Missed(Side):
    """How many passes are real failures."""

    found: int


class RunningFigures(Model):
    attempts: int
    hits: int
    passes: int
    not_measured: int
    not_measured_by_cause: dict[Cause, int]
    interim: bool
    """True until the whole sample is read."""
    drawn: int
    read: int
    precision: Precision
    missed: Missed
    confirmed_issues: int
    """Issues with an attempt of this run that is labelled failure. A floor, never scaled up."""
    failures_found: int
    """Every attempt of the run that is labelled failure, however it was come by."""
    failures_outside_sample: int
    failures_without_issue: int
    since_draw: Drift
    """Attempts that had no chance of being drawn as they now stand. No estimate covers them."""


def figures(
    store: Store, run: Run, sample: Sample | None, *, viewer: str | None = None
) -> RunningFigures:
    """With a viewer, only the attempts that this reviewer has labelled count."""
    return figures_of(store, run, sample, Reading(store, run, sample, viewer), viewer)


def figures_of(
    store: Store, run: Run, sample: Sample | None, reading: Reading, viewer: str | None
) -> RunningFigures:
    precision = precision_of(reading.side(Outcome.HIT))
    missed = missed_of(reading.side(Outcome.PASS))
    verdicts = reading.verdicts
    if reading.snapshot != run.snapshot:
        verdicts = store.labels.verdicts(run.snapshot, viewer)
    failures = {attempt for attempt, verdict in verdicts.items() if verdict is Verdict.FAILURE}
    issue_of = store.issues.membership(run.snapshot)
    return RunningFigures(
        attempts=run.attempts,
        hits=run.hits,
        passes=run.passes,
        not_measured=run.not_measured,
        not_measured_by_cause=store.runs.causes(run.snapshot),
        interim=sample is None or precision.waiting + missed.waiting > 0,
        drawn=precision.drawn + missed.drawn,
        read=precision.read + missed.read,
        precision=precision,
        missed=missed,
        confirmed_issues=len({issue_of[attempt] for attempt in failures & issue_of.keys()}),
        failures_found=len(failures),
        failures_outside_sample=len(failures.difference(*(each.prefix for each in reading.tiers))),
        failures_without_issue=len(failures - issue_of.keys()),
        since_draw=sample.drift if sample else Drift(),
    )


def precision_of(hits: Sequence[TierReading]) -> Precision:
    counts = tallies(hits)
    size = sum(tier.size for tier in counts)
    real = samplers.real_failures(counts) if size and any_read(hits) else None
    confirmed = sum(tier.failures for tier in counts)
    return Precision(**_side(hits, counts, real, per=size), confirmed=confirmed)


def missed_of(passes: Sequence[TierReading]) -> Missed:
    counts = tallies(passes)
    real = samplers.real_failures(counts) if any_read(passes) else None
    return Missed(**_side(passes, counts, real), found=sum(tier.failures for tier in counts))


def any_read(side: Sequence[TierReading]) -> bool:
    """Whether there is anything to say of a side. One with no attempts is known in full."""
    return not side or any(each.verdicts for each in side)


def _side(
    side: Sequence[TierReading],
    counts: Sequence[samplers.Tally],
    real: samplers.Estimate | None,
    per: int = 1,
) -> dict[str, Any]:
    skipped = sum(each.skipped for each in side)
    return dict(Interval.of(real, per, exact=all(tier.exact for tier in counts))) | {
        "population": sum(tier.size for tier in counts),
        "drawn": sum(each.drawn for each in side),
        "read": sum(tier.reached for tier in counts) - skipped,
        "unsure": sum(tier.doubtful for tier in counts) - skipped,
        "skipped": skipped,
        "found_outside": sum(tier.other_failures for tier in counts),
        "weighted": len(side) > 1,
    }
