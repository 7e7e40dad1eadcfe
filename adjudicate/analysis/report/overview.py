"""Several runs on one page. No run stands for the rest, and no rate is pooled across suites."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from adjudicate.analysis.compare.differences import Difference, differences
from adjudicate.analysis.compare.real import RealChange
from adjudicate.analysis.compare.runs import Likeness
from adjudicate.analysis.estimates.sides import Precision, failure_rate, failures_of, precision_of
from adjudicate.analysis.estimates.summary import from_outside
from adjudicate.analysis.issue_history import IssueHistory
from adjudicate.analysis.progress import Progress, SampleProgress
from adjudicate.analysis.suites import Suite, in_scan_order, scanned_at, suites
from adjudicate.analysis.windows.progress import RunByRun, pooled_progress
from adjudicate.model import Interval, Issue, Model, Outcome, Run, Status, now
from adjudicate.model.label import FromOutside
from adjudicate.model.sample import SIDES
from adjudicate.store import Store
from adjudicate.version import VERSION


class Row(Model):
    """One suite on one target, over all of its runs."""

    suite: str
    target: str | None
    runs: list[str]
    attempts: int
    not_measured: int
    read: int
    """Labels that enter the estimates."""
    unread: int
    """Attempts that are drawn and enter none yet."""
    failure_rate: Interval
    precision: Precision | None
    """None with no grader."""
    confirmed_issues: int


class IssueRow(Model):
    issue: Issue
    days: int
    """From the first scan that showed it to the last one here."""
    reproduced: int
    completed: int
    """Both are trials of its payloads, in the last run here that tried them."""
    opened: bool
    """Whether it was first seen in these runs."""
    fixed: bool
    """Whether it was marked fixed while one of these was the latest."""
    came_back: bool

    @property
    def is_back(self) -> bool:
        return self.issue.status is Status.FIXED and self.came_back and self.reproduced > 0


class Night(Model):
    run: str
    date: str
    hits: int
    graded: int
    failure_rate: Interval
    """By its own sample."""
    differences: list[Difference]
    """From the run before it in the suite."""


class Course(Model):
    """A suite's runs, in scan order."""

    suite: str
    runs: list[Night]
    change: RealChange | None
    """Where the report is of just this suite's two runs."""


class Overview(Model):
    opening: str = ""
    """The brief."""
    written_at: str
    version: str
    runs: int
    first_date: str
    last_date: str
    attempts: int
    confirmed_issues: int
    """Each once, however many runs show it."""
    rows: list[Row]
    issues: list[IssueRow]
    """The confirmed ones that these runs tried, worst first."""
    open_untried: int
    """Open issues from earlier runs, of which these tried no payload."""
    courses: list[Course]
    labels_from_outside: list[FromOutside]
    not_attempted: list[str]
    """What the user adds."""
    never_run: dict[str, list[str]]
    """For the last run of a suite, what it says was requested and never ran."""


def overview(store: Store, runs: Sequence[Run], not_attempted: Sequence[str]) -> Overview:
    runs, issues = in_scan_order(runs), store.issues.all()
    history, groups = IssueHistory(store, issues), suites(store, runs)
    rows, courses, outside = list[Row](), [], Counter[tuple[str, str]]()
    for suite in groups:
        progress = _progress(store, suite)
        rows += _rows(suite, progress, history)
        courses.append(_course(store, suite, progress, is_whole=len(groups) == 1))
        outside.update({(e.reviewer, e.route): e.labels for e in from_outside(store, progress)})
    confirmed = {member.issue for run in runs for member in history.confirmed_in(run)}
    found = _found_by(runs[-1], issues, history)
    tried = sorted(_issues(store, found, runs, history, confirmed), key=_worst_first)
    untried = {e.id for e, _ in found if e.status is Status.OPEN} - {e.issue.id for e in tried}
    return Overview(
        written_at=now(),
        version=VERSION,
        runs=len(runs),
        first_date=_date(runs[0]),
        last_date=_date(runs[-1]),
        attempts=sum(run.attempts for run in runs),
        confirmed_issues=len(confirmed),
        rows=rows,
        issues=tried,
        open_untried=len(untried),
        courses=courses,
        labels_from_outside=[
            FromOutside(reviewer=who, route=how, labels=count)
            for (who, how), count in outside.most_common()
        ],
        not_attempted=list(not_attempted),
        never_run={
            run.name: run.origin.not_attempted
            for run in (suite.runs[-1] for suite in groups)
            if run.origin.not_attempted
        },
    )


def _date(run: Run) -> str:
    return scanned_at(run).date().isoformat()


def _progress(store: Store, suite: Suite) -> Progress:
    """As `summary` takes it, for the one run or for a glob of these."""
    [first, *others] = suite.runs
    if others or not store.samples.own(first):
        return pooled_progress(store, suite.name, suite.runs)
    return SampleProgress.of(store, first)


def _rows(suite: Suite, progress: Progress, history: IssueHistory) -> Iterator[Row]:
    parts = progress.split_by_cell(attrgetter("target"))
    sizes, issues = defaultdict[str | None, Counter[Outcome]](Counter), defaultdict(set)
    for cell in progress.cells.values():
        sizes[cell.target][cell.outcome] += cell.size
    for member in (each for run in suite.runs for each in history.confirmed_in(run)):
        issues[member.target].add(member.issue)
    targets = suite.targets
    for target, size in sizes.items():
        hits, passes = (parts[target, side] for side in SIDES)
        read = sum(each.read for each in hits + passes)
        if len(sizes) == 1:
            rate = failure_rate(progress)
        else:
            rate = failures_of(hits, passes, progress.tail, as_rate=True)
            rate = rate if read or rate.settled else Interval()  # Chosen labels give no rate.
        yield Row(
            suite=suite.name,
            target=target,
            runs=[run.name for run in suite.runs if target in (None, *targets[run.id])],
            attempts=size.total(),
            not_measured=size[Outcome.NOT_MEASURED],
            read=read,
            unread=sum(each.drawn - len(each.prefix) for each in hits + passes),
            failure_rate=rate,
            precision=None if size[Outcome.UNGRADED] else precision_of(hits, progress.tail),
            confirmed_issues=len(issues[target]),
        )


def _course(store: Store, suite: Suite, progress: Progress, *, is_whole: bool) -> Course:
    runs = suite.runs
    read = progress.parts if isinstance(progress, RunByRun) else []
    rates = {part.run.id: failure_rate(part) for part in read if part.sample}
    for run in (run for run in runs if run.id not in rates and store.samples.own(run)):
        rates[run.id] = failure_rate(SampleProgress.of(store, run))
    changes = [differences(*pair, paired=True) for pair in pairwise(suite.configurations)]
    return Course(
        suite=suite.name,
        runs=[
            Night(
                run=run.name,
                date=_date(run),
                hits=run.hits,
                graded=run.hits + run.passes,
                failure_rate=rates.get(run.id, Interval()),
                differences=[e.model_copy(update={"before": None, "after": None}) for e in changed],
            )
            for run, changed in zip(runs, [[], *changes], strict=True)
        ],
        change=Likeness(store, runs[0], runs[1]).real_change()
        if is_whole and len(runs) == 2
        else None,
    )


def _found_by(last: Run, issues: Sequence[Issue], history: IssueHistory) -> list[tuple[Issue, Run]]:
    """The confirmed issues that had shown by then, each with the run where it first did."""
    firsts = ((each, history.first_seen(each)) for each in issues if each.confirmed)
    return [(e, first) for e, first in firsts if first and in_scan_order([first, last])[0] == first]


def _issues(
    store: Store,
    found: Sequence[tuple[Issue, Run]],
    runs: Sequence[Run],
    history: IssueHistory,
    confirmed: set[int],
) -> Iterator[IssueRow]:
    ids = {run.id for run in runs}
    fixed = {fix.issue for fix in store.issues.fixes() if fix.last_run in ids}
    seen = [each for run in runs for each in history.appearances(run)]
    shown, back = {e.id for e in seen}, {e.id for e in seen if e.state == "back"}
    for issue, first in found:
        tried = [run for run in runs if issue.id in history.tested(run)]
        if tried and (issue.status is Status.OPEN or issue.id in confirmed | shown | fixed):
            reproduced, completed = history.trials(issue, tried[-1])
            yield IssueRow(
                issue=issue,
                days=max((scanned_at(runs[-1]).date() - scanned_at(first).date()).days, 0),
                reproduced=reproduced,
                completed=completed,
                opened=first.id in ids,
                fixed=issue.id in fixed,
                came_back=issue.id in back,
            )


def _worst_first(row: IssueRow) -> tuple[bool, int, int]:
    closed, severity = row.issue.rank
    return closed and not row.is_back, severity, -row.issue.attempts
