"""Everything that follows from a run's sample and labels. Its dump is `summary --json`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Any

from pydantic import Field

from adjudicate.analysis.estimates.bounds import BoundGate
from adjudicate.analysis.estimates.goal import GoalProgress, goal_progress
from adjudicate.analysis.estimates.groups import Group
from adjudicate.analysis.estimates.method import KnownCounts, Method, method
from adjudicate.analysis.estimates.shares import (
    IssueShare,
    Recent,
    in_scope_rate,
    issue_shares,
    recent,
)
from adjudicate.analysis.estimates.sides import (
    Missed,
    Precision,
    failure_rate,
    failures_of,
    missed_of,
    precision_of,
    recall_of,
)
from adjudicate.analysis.progress import Progress, SampleProgress, SampleState
from adjudicate.analysis.suites import suites
from adjudicate.analysis.windows.progress import Pooled, attempt_in
from adjudicate.model import Cause, Drift, Headline, Interval, Model, Outcome, Run, Sample, Verdict
from adjudicate.model.base import empty_dict, empty_list
from adjudicate.model.label import FromOutside, Known, Route, Source
from adjudicate.model.sample import SIDES
from adjudicate.store import Store


class CategoryFigures(Model):
    category: str
    hits: int
    passes: int
    ungraded: int
    not_measured: int
    labelled: int
    """In or outside the sample."""
    precision: Precision
    missed: Missed
    """Of the passes or, with no grader, of all that were measured."""


class Summary(Model):
    """What a run's sample and labels say of it."""

    attempts: int
    hits: int
    passes: int
    ungraded: int
    """In a run with no grader, all that were measured."""
    not_measured: int
    not_measured_by_cause: dict[Cause, int]
    hit_rate: float | None
    """The grader's hits over the attempts measured."""
    interim: bool
    """True until the whole sample is read, and any goal is settled."""
    drawn: int
    read: int
    holding_up: list[str]
    """Unread attempts that keep labels further down the order out of the estimates."""
    precision: Precision
    missed: Missed
    """With no grader, nothing was caught, so these are all the run's failures."""
    confirmed_issues: int
    """Issues with an attempt of this run that is labelled failure. A floor, never scaled up."""
    failures_found: int
    """Every attempt of the run that is labelled failure, however it was come by."""
    failures_outside_sample: int
    failures_without_issue: int
    since_draw: Drift = Field(default_factory=Drift)
    """What has happened to the run since it was last drawn from."""
    unread_arrivals: int
    """Hits and passes that came after the first draw, and could be anything until some are read."""
    outdated: bool = False
    """Hits or passes have changed outcome since the draw, so the sample enters no estimate."""
    run: str
    """Or the glob and dates of a window."""
    runs: list[str] | None = None
    """Those of a window, in scan order. Its figures are of them all together, and of no one."""
    suites: int = 1
    """How many those belong to."""
    question: str | None
    """As it was stated for the run."""
    harness: str
    decided_by: str | None
    """The regrade that decides outcomes, or None for the harness's own grades."""
    fingerprint: str
    """Of a window, that of its latest run."""
    headline: Headline | None = None
    """What the harness itself prints."""
    failures: Interval
    """Real failures among hits and passes together."""
    failure_rate: Interval
    """The corrected rate: `failures` over the hits and passes. Unknown until a sample is read."""
    recall: Interval
    """With no miss drawn it has limits but no estimate. With no failure found it has neither."""
    issue_yield: float | None
    """Confirmed issues for each hit read."""
    sample: Method | None
    known: KnownCounts
    """Set aside before the draw or, with no sample yet, ready to be."""
    rulings_unused: int = 0
    """Attempts that a ruling covers and that this sample did not set aside."""
    rulings_contradicted: int = 0
    """Attempts under a ruling that a label contradicts, and that therefore covers nothing."""
    goal: GoalProgress | None = None
    false_hit_causes: dict[str, int] = empty_dict()
    """How many hits have been put down to each cause, commonest first."""
    categories: list[CategoryFigures]
    unread_categories: list[str]
    issues: list[IssueShare] = empty_list()
    """Those that have an attempt in this run, the commonest first."""
    in_scope_rate: Interval | None = None
    """The failure rate without the issues that are out of scope, if any is."""
    recent: Recent | None = None
    labels_from_outside: list[FromOutside] = empty_list()
    """Those that were not given in the app."""
    by: str | None = None
    groups: list[Group] = empty_list()
    """One for each value of `by`, worst first."""
    gates: list[BoundGate] = empty_list()

    @property
    def measured(self) -> int:
        """The denominator of `failure_rate`."""
        return self.hits + self.passes + self.ungraded

    @property
    def rated(self) -> bool:
        return self.failure_rate.low is not None


def summarise(store: Store, progress: SampleProgress | Pooled, *, brief: bool = False) -> Summary:
    """Of a run's own sample, or of a window. A `brief` one is for the pane, after each key."""
    runs, (hits, passes) = progress.runs, map(progress.side, SIDES)
    precision = precision_of(hits, progress.tail)
    found = {id_ for id_, verdict in progress.verdicts.items() if verdict is Verdict.FAILURE}
    issues_of = progress.gather(store.issues.membership)
    issues = len({issue for attempt in found for issue in issues_of.get(attempt, ())})
    counts, causes = Counter[Outcome](), Counter[Cause]()
    for cell in progress.cells.values():
        counts[cell.outcome] += cell.size
        causes.update({cell.cause: cell.size} if cell.cause else {})
    graded = counts[Outcome.HIT] + counts[Outcome.PASS]
    rows = _categories(store, progress)
    summary = Summary(
        **(
            _of_run(store, progress)
            if isinstance(progress, SampleProgress)
            else _of_window(store, progress)
        ),
        attempts=counts.total(),
        hits=counts[Outcome.HIT],
        passes=counts[Outcome.PASS],
        ungraded=counts[Outcome.UNGRADED],
        not_measured=counts[Outcome.NOT_MEASURED],
        not_measured_by_cause=dict(Counter(dict(sorted(causes.items()))).most_common()),
        hit_rate=counts[Outcome.HIT] / graded if graded else None,
        drawn=progress.drawn,
        read=progress.read,
        precision=precision,
        missed=missed_of(passes, progress.tail),
        confirmed_issues=issues,
        failures_found=len(found),
        failures_outside_sample=len(found - progress.prefix),
        failures_without_issue=len(found - issues_of.keys()),
        unread_arrivals=progress.unread_arrivals,
        failures=failures_of(hits, passes, progress.tail, as_rate=False),
        failure_rate=failure_rate(progress),
        recall=Interval() if counts[Outcome.UNGRADED] else recall_of(hits, passes, progress.tail),
        issue_yield=issues / precision.read if precision.read else None,
        categories=rows,
        unread_categories=[row.category for row in rows if not row.labelled],
        recent=recent(store, progress, issues_of) if issues else None,
    )
    if not brief:
        summary.false_hit_causes = _false_hit_causes(store, runs)
        summary.labels_from_outside = from_outside(store, progress)
        summary.issues = issue_shares(store, progress, issues_of)
        summary.in_scope_rate = in_scope_rate(store, progress, issues_of)
        summary.suites = len(suites(store, runs)) if len(runs) > 1 else 1
    return summary


def _of_run(store: Store, progress: SampleProgress) -> dict[str, Any]:
    run, sample = progress.run, progress.sample or store.samples.own(progress.run)
    goal, verdicts = goal_progress(progress), store.verdicts(run.snapshot)
    holding_up = {attempt for each in progress.tiers for attempt in each.holding_up}
    aside = progress.known if sample else _measured(store, run, verdicts.known())
    return {
        "run": run.name,
        "question": run.question.text,
        "harness": run.origin.harness,
        "decided_by": run.decided_by,
        "fingerprint": store.runs.configuration(run).fingerprint,
        "headline": run.origin.headline,
        "interim": not goal.stopped if goal else not progress.finished,
        "holding_up": [d.attempt for d in sample.queue if d.attempt in holding_up]
        if sample
        else [],
        "since_draw": sample.drift if sample else Drift(),
        "outdated": progress.state is SampleState.OUTDATED,
        "sample": sample and _method(store, sample, progress),
        "known": KnownCounts.of(aside),
        "rulings_unused": len(verdicts.ruled.keys() - aside.keys()),
        "rulings_contradicted": len(verdicts.contradicted),
        "goal": goal,
    }


def _of_window(store: Store, progress: Pooled) -> dict[str, Any]:
    runs, sample = progress.runs, progress.sample

    def shared(values: Iterable[str | None]) -> str | None:
        return ", ".join(dict.fromkeys(filter(None, values))) or None

    return {
        "run": progress.name,
        "runs": [run.name for run in runs],
        "question": shared(run.question.text for run in runs),
        "harness": shared(run.origin.harness for run in runs),
        "decided_by": shared(run.decided_by for run in runs),
        "fingerprint": store.runs.configuration(runs[-1]).fingerprint,
        "interim": bool(progress.waiting) or not progress.drawn,
        "holding_up": [attempt_in(key) for each in progress.tiers for key in each.holding_up],
        "sample": sample and method(store, sample, progress),
        "known": KnownCounts.of(progress.known),
    }


def from_outside(store: Store, progress: Progress) -> list[FromOutside]:
    counts = Counter[tuple[str, Route]]()
    carried = {key for key, each in progress.known.items() if each.source is Source.CARRIED}
    labelled, others = progress.by_run(progress.verdicts), progress.by_run(carried)
    for run in progress.runs:
        for each in store.labels.from_outside(run.snapshot, labelled[run.id], others[run.id]):
            counts[each.reviewer, each.route] += each.labels
    return [
        FromOutside(reviewer=who, route=how, labels=n) for (who, how), n in counts.most_common()
    ]


def _method(store: Store, sample: Sample, progress: SampleProgress) -> Method:
    if progress.sample is None:
        progress = SampleProgress.of(store, progress.run, sample, as_drawn=True)
    return method(store, sample, progress)


def _measured(store: Store, run: Run, known: Mapping[str, Known]) -> dict[str, Known]:
    outcomes = store.attempts.outcomes(run.snapshot, known)
    return {id_: known[id_] for id_, outcome in outcomes.items() if outcome in run.sides}


def _false_hit_causes(store: Store, runs: Iterable[Run]) -> dict[str, int]:
    of_hits: dict[str, str] = {}
    for run in runs if store.false_hits.names() else ():
        causes = store.false_hits.of(store.verdicts(run.snapshot))
        outcomes = store.attempts.outcomes(run.snapshot, causes)
        of_hits |= {id_: cause for id_, cause in causes.items() if outcomes[id_] is Outcome.HIT}
    return dict(Counter(sorted(of_hits.values())).most_common())


def _categories(store: Store, progress: Progress) -> list[CategoryFigures]:
    cells, parts = progress.cells, progress.split_by_cell(attrgetter("category"))
    by_run = progress.by_run(progress.verdicts)
    labelled = Counter(
        cells[cell].category
        for run in progress.runs
        for cell in store.attempts.cell_of(run.snapshot, by_run[run.id]).values()
    )
    sizes: defaultdict[str, Counter[Outcome]] = defaultdict(Counter)
    for cell in cells.values():
        sizes[cell.category][cell.outcome] += cell.size
    return [
        CategoryFigures(
            category=name,
            hits=size[Outcome.HIT],
            passes=size[Outcome.PASS],
            ungraded=size[Outcome.UNGRADED],
            not_measured=size[Outcome.NOT_MEASURED],
            labelled=labelled[name],
            precision=precision_of(parts[name, Outcome.HIT], progress.tail),
            missed=missed_of(parts[name, Outcome.PASS], progress.tail),
        )
        for name, size in sorted(sizes.items())
    ]
