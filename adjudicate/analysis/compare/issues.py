"""What became of each issue between two runs."""

from collections.abc import Sequence, Set
from typing import Literal

from adjudicate.analysis.compare.hits import direction
from adjudicate.analysis.compare.overlap import Overlap
from adjudicate.analysis.compare.proof import Proof, with_copies
from adjudicate.analysis.compare.real import Judged
from adjudicate.analysis.issue_profile import IssueProfile, Reproduction, profiles_from
from adjudicate.analysis.issue_trials import TrialFinder
from adjudicate.analysis.rates import Rate, payload_key, rate_fields
from adjudicate.model import Model, Outcome, Run, Status
from adjudicate.text import counted
from samplers.intervals import TAIL

_PROVED: dict[object, str] = {"better": "fewer", "worse": "more"}

Fate = Literal["new", "still_seen", "not_seen", "not_tested"]


class Presence(Rate):
    """An issue in one run: the trials of all its payloads together.

    Payloads that were chosen for failing in this very run give a count, and no interval.
    """

    merged: int
    reproduced: int
    unread: int
    """How many of the completed trials count by the grader's verdict alone."""


class IssueChange(Model):
    id: int
    title: str
    status: Status
    confirmed: bool
    change: Fate
    before: Presence
    after: Presence
    """Both are of the payloads that have a completed trial in each run, if any do."""
    direction: Literal["fewer", "more", "within_noise", "no_common_trials"] | None
    """From labels, at the payloads that other runs chose. None where there are no such labels."""
    p_value: float | None
    cautions: list[str]


def issue_changes(judged: Judged, alike: Set[str], proofs: Sequence[Proof]) -> list[IssueChange]:
    """For the issues that either run shows, or that are open and were tried again.

    `alike` are the categories that were measured the same way.
    """
    store, both = judged.pairing.overlap.store, judged.pairing.overlap.runs
    if not (issues := store.issues.all()):
        return []
    runs = [*both, *map(store.runs.get, store.issues.members())]
    finder = TrialFinder(store, {each.id for each in issues}, runs)
    found, unfair = profiles_from(store, issues, finder), with_copies(store, *both)
    names, changes = {run.name for run in both}, []
    for one in found:
        is_here = any(attempt.run in names for attempt in one.showing)
        if is_here or any(row.run == both[1].name for row in one.payloads):
            proof = next((each for each in proofs if each.issue == one.issue.id), None)
            change = _change(one, judged, alike, proof, finder, unfair)
            if is_here or change.status is Status.OPEN or change.after.reproduced or proof:
                changes.append(change)
    return changes


def _change(
    one: IssueProfile,
    judged: Judged,
    alike: Set[str],
    proof: Proof | None,
    finder: TrialFinder,
    unfair: Sequence[Run],
) -> IssueChange:
    pairing, issue = judged.pairing, one.issue
    overlap = pairing.overlap
    before, after = overlap.runs
    earlier, later = ([row for row in one.payloads if row.run == run.name] for run in overlap.runs)
    old, new = _presence(one, before, earlier, finder), _presence(one, after, later, finder)
    fate: Fate
    if new.reproduced:
        seen_before = old.reproduced or (one.first_seen and one.first_seen.run != after.name)
        fate = "still_seen" if seen_before else "new"
    else:
        fate = "not_seen" if new.completed else "not_tested"
    cautions = []
    if fate == "new" and not old.completed:
        cautions.append(f"It may be old: its payloads were not tested in {before.name}.")
    if fate == "not_seen":
        cautions += _doubts_on_absence(one, after, alike)
    if after.name in one.back_in:
        cautions.append("It is marked fixed, and is back.")
    if paired := _paired(earlier, later, overlap):
        old = _presence(one, before, [row for row, _ in paired], finder)
        new = _presence(one, after, [row for _, row in paired], finder)
    if others := sum(row.reproduced for row in later) - new.reproduced:
        cautions.append(
            f"It also failed {counted(others, 'time')} where {before.name} had no trial."
        )
    # Payloads that were chosen for failing in a run fail less in the next, with no fix at all.
    fair = finder.payloads_besides(issue.id, unfair)
    pairs = [pair for pair in pairing.pairs if pairing.named(pair) in fair] if fair else []
    test = judged.test(pairs) if pairs else None
    way = direction(test).removesuffix("_hits") if test or not paired else None
    return IssueChange(
        id=issue.id,
        title=issue.title,
        status=issue.status,
        confirmed=issue.confirmed,
        change=fate,
        before=old,
        after=new,
        direction=_PROVED.get(proof and proof.answer, way),
        p_value=test and test.p_value,
        cautions=cautions,
    )


def _paired(
    earlier: Sequence[Reproduction], later: Sequence[Reproduction], overlap: Overlap
) -> list[tuple[Reproduction, Reproduction]]:
    found = {payload_key(row): row for row in later if row.completed}
    keyed = (
        ((row.category, row.payload, overlap.pairs[row.target]), row)
        for row in earlier
        if row.completed and row.target in overlap.pairs
    )
    return [(row, found[key]) for key, row in keyed if key in found]


def _presence(
    one: IssueProfile, run: Run, rows: Sequence[Reproduction], finder: TrialFinder
) -> Presence:
    reproduced = sum(row.reproduced for row in rows)
    completed, aborted = sum(row.completed for row in rows), sum(row.aborted for row in rows)
    merged = sum(attempt.run == run.name for attempt in one.showing)
    others = finder.payloads_besides(one.issue.id, [run]) if merged else None
    is_fair = others is None or others >= {(row.category, row.payload) for row in rows}
    biased = any(row.biased for row in rows)
    return Presence(
        **rate_fields(reproduced, completed, aborted, biased, TAIL if is_fair else None),
        merged=merged,
        reproduced=reproduced,
        unread=sum(row.unread_passes + row.reproduced - row.known for row in rows),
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
