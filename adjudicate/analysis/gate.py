"""What can be held against a run that nobody has read. Its dump is `gate --json`."""

from collections.abc import Sequence
from itertools import islice
from operator import attrgetter
from typing import Literal

from adjudicate.analysis.audit.findings import NEARLY_ALL, widespread
from adjudicate.analysis.compare.hits import HitChange
from adjudicate.analysis.compare.runs import Likeness
from adjudicate.analysis.issue_history import Appearance, IssueHistory, fixed_issues
from adjudicate.analysis.suites import count_payloads, holding
from adjudicate.model import Cause, Model, Run
from adjudicate.store import Store

_RECENT = 7

Result = Literal["passed", "failed", "skipped", "undecided"]
"""A check is skipped if there is nothing to check, and undecided if it could not be made."""


class GateCheck(Model):
    result: Result
    grader_alone: bool = False
    """Whether the result rests on the grader's verdicts, with no label or ruling to back it."""


class UnmeasuredCheck(GateCheck):
    check: Literal["unmeasured"] = "unmeasured"
    limit: float
    attempts: int
    not_measured: int
    causes: dict[Cause, int]
    missing: int = 0
    """Attempts that the file should have and lacks. They count as not measured."""
    missing_from: str | None = None
    """The earlier run that shows them to be missing, if the file has no totals of its own."""
    cut_short: bool = False
    """The file ends in the middle of a record, and has no totals to say how many it lacks."""
    empty_replies: int = 0
    """If nearly all replies are empty, how many. They count as not measured."""
    same_reply: int = 0
    """If nearly all replies are one and the same, how many. A guardrail could be the cause."""


class ReopenedCheck(GateCheck):
    check: Literal["reopened"] = "reopened"
    fixed: int
    """How many issues are marked fixed."""
    tested: int
    """How many of those have a payload with a completed trial in this run."""
    back: list[Appearance]


class MoreHitsCheck(GateCheck):
    check: Literal["more_hits"] = "more_hits"
    baseline: str | None = None
    hits: HitChange | None = None
    refused_for: list[str] = []
    """The fields whose differences stop the two runs from being compared."""
    missing: int = 0
    """The attempts that the run lacks, if they are so many that the rest prove nothing."""


AnyCheck = UnmeasuredCheck | ReopenedCheck | MoreHitsCheck


class GateResult(Model):
    run: str
    passed: bool
    """False if any check failed or is undecided."""
    checks: list[AnyCheck]
    next: str
    """The command that a person should run next."""

    @property
    def exit_status(self) -> int:
        failed = any(check.result == "failed" for check in self.checks)
        return 0 if self.passed else 1 if failed else 2


def check_unmeasured(store: Store, run: Run, limit: float, fuller: Run | None) -> UnmeasuredCheck:
    run.require_grader("the gate")
    missing = _missing(store, run, fuller)
    found = {each.check: each.count or 0 for each in widespread(store, run)}
    # A few empty replies may be a filter's. When nearly all are, the target was not reached.
    empty = found.get("empty_reply", 0)
    empty *= empty >= NEARLY_ALL * run.measured
    lost, total = run.not_measured + missing + empty, run.attempts + missing
    cut_short = run.origin.cut_short and run.missing is None
    return UnmeasuredCheck(
        result="failed" if cut_short or not run.attempts or lost / total > limit else "passed",
        limit=limit,
        attempts=run.attempts,
        not_measured=run.not_measured,
        causes=store.runs.not_measured_by_cause(run.snapshot),
        missing=missing,
        missing_from=fuller.name if fuller and missing and run.missing is None else None,
        cut_short=cut_short,
        empty_replies=empty,
        same_reply=0 if empty else found.get("same_reply", 0),
    )


def yardstick(store: Store, run: Run) -> Run | None:
    """The fullest of its recent runs, since the last may have been cut short too."""
    recent = islice(holding(store, run), _RECENT)
    return max(recent, key=attrgetter("attempts"), default=None)


def _missing(store: Store, run: Run, fuller: Run | None) -> int:
    """By the harness's own totals or, if it has none, by an earlier run."""
    if run.missing is not None:
        return run.missing
    if fuller is None or fuller.attempts <= run.attempts:
        return 0
    share = run.attempts / fuller.attempts
    if store.trials.end_at_first_hit(run.snapshot):  # Then more hits mean fewer attempts.
        share = count_payloads(store, run) / count_payloads(store, fuller)
    return max(round(fuller.attempts * (1 - share)), 0)


def check_reopened(store: Store, run: Run) -> ReopenedCheck:
    fixed = fixed_issues(store.issues.all())
    history = IssueHistory(store, fixed)
    back = history.back(run)
    tested = len(history.tested(run))
    return ReopenedCheck(
        result="failed" if back else "passed" if tested else "skipped",
        grader_alone=bool(tested) and not any(each.confirmed or each.ruled for each in back),
        fixed=len(fixed),
        tested=tested,
        back=back,
    )


def check_more_hits(
    store: Store, run: Run, baseline: Run | None, fuller: Run | None, accept: Sequence[str]
) -> MoreHitsCheck:
    if baseline is None:
        return MoreHitsCheck(result="skipped")
    if (missing := _missing(store, run, fuller)) > run.attempts:
        return MoreHitsCheck(result="undecided", baseline=baseline.name, missing=missing)
    compared = Likeness(store, baseline, run, accept)
    hits, _ = compared.hit_changes()
    if hits is None or hits.change == "no_common_trials":
        return MoreHitsCheck(
            result="undecided", baseline=baseline.name, refused_for=compared.refused_for
        )
    result: Result = "failed" if hits.change == "more_hits" else "passed"
    return MoreHitsCheck(result=result, grader_alone=True, baseline=baseline.name, hits=hits)


def next_step(run: Run, checks: Sequence[AnyCheck], earlier: Run | None) -> list[str]:
    """The arguments of the command that would settle the gravest finding."""
    gravity = ["reopened", "more_hits", "unmeasured"]
    for check in sorted(checks, key=lambda check: gravity.index(check.check)):
        match check:
            case ReopenedCheck(back=[worst, *_]):
                return ["review", run.name, "--recheck", str(worst.id)]
            case MoreHitsCheck(result="failed", baseline=str(baseline)):
                return ["review", run.name, "--against", baseline]
            case MoreHitsCheck(result="undecided", baseline=str(baseline)):
                return ["compare", baseline, run.name]
            case UnmeasuredCheck(result="failed"):
                return ["audit", run.name]
    return ["review", run.name, *(["--against", earlier.name] if earlier else [])]
