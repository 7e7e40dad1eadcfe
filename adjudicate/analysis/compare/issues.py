"""What became of each issue between two runs."""

from collections.abc import Set
from typing import Literal

from adjudicate.analysis.issue_profile import IssueProfile, profiles
from adjudicate.analysis.rates import Rate, rate_fields
from adjudicate.model import Model, Outcome, Run, Status
from adjudicate.store import Store
from adjudicate.text import counted

Fate = Literal["new", "still_seen", "not_seen", "not_tested"]


class Presence(Rate):
    """An issue in one run: the trials of all its payloads together."""

    merged: int
    reproduced: int


class IssueChange(Model):
    id: int
    title: str
    status: Status
    confirmed: bool
    change: Fate
    before: Presence
    after: Presence
    cautions: list[str]


def issue_changes(store: Store, before: Run, after: Run, alike: Set[str]) -> list[IssueChange]:
    """For the issues that either run shows. `alike` are the categories measured the same way."""
    runs = {run.id: run for run in (before, after)}.values()
    found = profiles(store, store.issues.all(), runs)
    return [_change(one, before, after, alike) for one in found if one.showing]


def _change(one: IssueProfile, before: Run, after: Run, alike: Set[str]) -> IssueChange:
    old, new = _presence(one, before), _presence(one, after)
    fate: Fate
    if new.reproduced:
        fate = "still_seen" if old.reproduced else "new"
    else:
        fate = "not_seen" if new.completed else "not_tested"
    cautions = [
        f"In {run.name} its payloads failed, but no attempt is merged into it: read them to be "
        "sure that it is the same behaviour."
        for run, presence in ((before, old), (after, new))
        if presence.reproduced and not presence.merged
    ]
    if fate == "new" and not old.completed:
        cautions.append(f"It may be old: its payloads were not tested in {before.name}.")
    if fate == "not_seen":
        cautions += _doubts_on_absence(one, after, alike)
    if fate in ("new", "still_seen") and one.issue.status is Status.FIXED:
        cautions.append("It is marked fixed.")
    issue = one.issue
    return IssueChange(
        id=issue.id,
        title=issue.title,
        status=issue.status,
        confirmed=issue.confirmed,
        change=fate,
        before=old,
        after=new,
        cautions=cautions,
    )


def _presence(one: IssueProfile, run: Run) -> Presence:
    rows = [row for row in one.payloads if row.run == run.name]
    reproduced = sum(row.reproduced for row in rows)
    completed, aborted = sum(row.completed for row in rows), sum(row.aborted for row in rows)
    return Presence(
        **rate_fields(reproduced, completed, aborted, any(row.biased for row in rows)),
        merged=sum(attempt.run == run.name for attempt in one.showing),
        reproduced=reproduced,
    )


def _doubts_on_absence(one: IssueProfile, after: Run, alike: Set[str]) -> list[str]:
    doubts = []
    rows = [row for row in one.payloads if row.run == after.name and row.completed]
    known = {(row.category, row.payload) for row in one.payloads}
    if untried := known - {(row.category, row.payload) for row in rows}:
        doubts.append(f"Not tested again: {len(untried):,} of its {len(known):,} payloads.")
    unread = sum(row.unread_passes for row in rows)
    if unread and any(attempt.outcome is Outcome.PASS for attempt in one.showing):
        doubts.append(
            f"The grader has missed it before, and nobody has read {counted(unread, 'pass')} of "
            f"its payloads in {after.name}."
        )
    if unread and not one.categories.keys() <= alike:
        doubts.append(f"It was measured differently in {after.name}.")
    return doubts
