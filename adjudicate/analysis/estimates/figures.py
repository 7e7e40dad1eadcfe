"""The figures that are quick to work out, and that every summary starts from."""

from adjudicate.analysis.estimates.reading import Reading
from adjudicate.analysis.estimates.sides import (
    Missed,
    Precision,
    missed_of,
    precision_of,
)
from adjudicate.model import Cause, Drift, Model, Outcome, Run, Sample, Verdict
from adjudicate.store import Store


class RunningFigures(Model):
    """What can be said without NumPy, and so before the app's first frame."""

    attempts: int
    hits: int
    passes: int
    not_measured: int
    not_measured_by_cause: dict[Cause, int]
    interim: bool
    """True until the whole sample is read, and any goal is settled."""
    drawn: int
    read: int
    holding_up: list[str]
    """Unread attempts that keep labels further down the order out of the estimates."""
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
    outdated: bool
    """Hits or passes have changed outcome since the draw, so the sample enters no estimate."""


def own_reading(
    store: Store, run: Run, sample: Sample | None, viewer: str | None = None
) -> Reading:
    """A sample that was drawn on other outcomes is of another population, and is left out."""
    outdated = sample is not None and store.samples.outcomes_changed(sample, run)
    return Reading(store, run, None if outdated else sample, viewer)


def figures(
    store: Store, run: Run, sample: Sample | None, *, viewer: str | None = None
) -> RunningFigures:
    """With a viewer, only the attempts that this reviewer has labelled count."""
    return figures_of(store, run, sample, own_reading(store, run, sample, viewer), viewer)


def current_labels(
    store: Store, run: Run, reading: Reading, viewer: str | None
) -> dict[str, Verdict]:
    """Of the run as it stands, which may have grown since the draw."""
    grown = reading.snapshot != run.snapshot
    return store.labels.verdicts(run.snapshot, viewer) if grown else reading.verdicts


def figures_of(
    store: Store, run: Run, sample: Sample | None, reading: Reading, viewer: str | None
) -> RunningFigures:
    labels = current_labels(store, run, reading, viewer)
    failures = {attempt for attempt, verdict in labels.items() if verdict is Verdict.FAILURE}
    issue_of = store.issues.membership(run.snapshot)
    holding_up = {attempt for each in reading.tiers for attempt in each.holding_up}
    return RunningFigures(
        attempts=run.attempts,
        hits=run.hits,
        passes=run.passes,
        not_measured=run.not_measured,
        not_measured_by_cause=store.runs.causes(run.snapshot),
        interim=reading.sample is None or reading.waiting > 0,
        drawn=reading.drawn,
        read=reading.read,
        holding_up=[d.attempt for d in sample.draws if d.attempt in holding_up] if sample else [],
        precision=precision_of(reading.side(Outcome.HIT), reading.tail),
        missed=missed_of(reading.side(Outcome.PASS), reading.tail),
        confirmed_issues=len({issue_of[attempt] for attempt in failures & issue_of.keys()}),
        failures_found=len(failures),
        failures_outside_sample=len(failures.difference(*(each.prefix for each in reading.tiers))),
        failures_without_issue=len(failures - issue_of.keys()),
        since_draw=sample.drift if sample else Drift(),
        outdated=sample is not None and reading.sample is None,
    )
