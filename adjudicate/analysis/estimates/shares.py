"""How much of a run each issue accounts for, and whether reading still turns up new ones."""

from collections.abc import Mapping, Sequence
from functools import partial

from adjudicate.analysis.estimates.sides import failure_rate
from adjudicate.analysis.progress import Progress
from adjudicate.analysis.windows.progress import attempt_in
from adjudicate.model import Interval, Model, Status, Verdict
from adjudicate.store import Store

_RECENT = 20

Membership = Mapping[str, Sequence[int]]


class IssueShare(Model):
    id: int
    title: str
    status: Status
    failures: int
    """The run's attempts in it that are labelled failure, however they were come by."""
    share: Interval
    """Of the run's measured attempts. A failure that is in no issue yet counts as unsure."""
    waiting: int
    """Such failures in the sample. While there are any, the estimate may err either way."""

    @property
    def sure_share(self) -> Interval:
        return Interval(low=self.share.low, high=self.share.high) if self.waiting else self.share


class Recent(Model):
    """The failures that were labelled last."""

    failures: int
    opened_an_issue: int
    """How many were the first failure of an issue, in any run."""
    without_issue: int


def issue_shares(store: Store, progress: Progress, issues_of: Membership) -> list[IssueShare]:
    """Of each issue that has an attempt in the run, the largest first."""
    here = {issue for issues in issues_of.values() for issue in issues}
    failed = [ids for a, ids in issues_of.items() if progress.verdicts.get(a) is Verdict.FAILURE]
    read = {
        a for tier in progress.tiers for a in tier.weights if tier.verdicts[a] is Verdict.FAILURE
    }
    waiting = len(read - issues_of.keys())
    shares = [
        IssueShare(
            id=issue.id,
            title=issue.title,
            status=issue.status,
            failures=sum(issue.id in ids for ids in failed),
            share=failure_rate(progress, partial(_in_issue, issues_of, issue.id)),
            waiting=waiting,
        )
        for issue in (store.issues.all() if here else ())
        if issue.id in here
    ]
    return sorted(shares, key=lambda each: (-(each.share.estimate or 0), -each.failures))


def _in_issue(issues_of: Membership, issue: int, attempt: str, verdict: Verdict) -> Verdict:
    if verdict is not Verdict.FAILURE or issue in issues_of.get(attempt, ()):
        return verdict
    return Verdict.OK if attempt in issues_of else Verdict.UNSURE


def in_scope_rate(store: Store, progress: Progress, issues_of: Membership) -> Interval | None:
    """Without the failures whose every issue is out of scope. None if no issue is."""
    if not (excused := store.issues.with_status(Status.OUT_OF_SCOPE)):
        return None
    left_out = {attempt for attempt, issues in issues_of.items() if excused.issuperset(issues)}
    return failure_rate(progress, lambda id_, said: Verdict.OK if id_ in left_out else said)


def recent(store: Store, progress: Progress, issues_of: Membership) -> Recent:
    when = progress.gather(store.labels.failure_times)
    failures = (key for key in when if progress.verdicts.get(key) is Verdict.FAILURE)
    # One label may count in several runs.
    last = [*dict.fromkeys(map(attempt_in, sorted(failures, key=when.__getitem__)))][-_RECENT:]
    placed = set(map(attempt_in, issues_of))
    return Recent(
        failures=len(last),
        opened_an_issue=len(store.issues.first_failures().intersection(last)),
        without_issue=sum(each not in placed for each in last),
    )
