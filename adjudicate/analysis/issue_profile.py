"""An issue across runs: where it was seen, and how often its payloads reproduce it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from pydantic import Field

from adjudicate.analysis.rates import Rate, payload_key, rate_fields, stopped_at_success
from adjudicate.model import Attempt, Issue, Model, Outcome, Run, Verdict
from adjudicate.store import Store
from adjudicate.text import one_line


class IssueAttempt(Model):
    id: str
    run: str
    outcome: Outcome
    label: Verdict | None
    category: str
    strategy: str | None
    preview: str


class Sighting(Model):
    run: str
    at: str
    """When the run started, or failing that when it was imported."""


class Reproduction(Rate):
    """The trials of one of the issue's payloads, on one target in one run."""

    run: str
    category: str
    payload: str
    target: str | None
    prompt: str
    example: str
    reproduced: int
    """By label where there is one, else by merge or the grader's hit. Never another issue's."""
    confirmed: int
    """How many of those are labelled failure."""
    unread_passes: int


class IssueProfile(Model):
    issue: Issue
    attempts: list[IssueAttempt] = Field(default_factory=list)
    """Oldest run first. One that is in several runs is listed for each."""
    categories: dict[str, int] = Field(default_factory=dict)
    """Commonest first. Here and below, attempts labelled ok do not count."""
    strategies: dict[str, int] = Field(default_factory=dict)
    first_seen: Sighting | None = None
    last_seen: Sighting | None = None
    payloads: list[Reproduction] = Field(default_factory=list)
    """From every run that tried them, so that a fix shows. Newest run first."""
    reproducing: Attempt | None = None
    """The shortest in the newest run, labelled failure if any is."""

    @property
    def showing(self) -> list[IssueAttempt]:
        return [attempt for attempt in self.attempts if attempt.label is not Verdict.OK]

    @property
    def confirmed_here(self) -> bool:
        """By a label in the runs that were looked at."""
        return any(attempt.label is Verdict.FAILURE for attempt in self.attempts)


class _ReviewedRun(NamedTuple):
    run: Run
    verdicts: Mapping[str, Verdict]
    issue_of: Mapping[str, int]


_Wanted = defaultdict[tuple[str, str], set[int]]
"""The issues that each category's payload has shown."""


def profile(store: Store, issue: Issue) -> IssueProfile:
    return profiles(store, [issue], store.runs.all())[0]


def profiles(store: Store, issues: Sequence[Issue], runs: Iterable[Run]) -> list[IssueProfile]:
    """As far as these runs show. Each run is searched once, however many issues there are."""
    found = {issue.id: IssueProfile(issue=issue) for issue in issues}
    reviewed = [
        _ReviewedRun(
            run, store.labels.verdicts(run.snapshot), store.issues.membership(run.snapshot)
        )
        for run in sorted(runs, key=started)
    ]
    wanted = _gather_attempts(store, reviewed, found)
    for each in reversed(reviewed) if wanted else ():
        for issue_id, reproduction in _reproductions(store, each, wanted):
            found[issue_id].payloads.append(reproduction)
    newest_first = {each.run.name: place for place, each in enumerate(reversed(reviewed))}
    for one in found.values():
        one.payloads.sort(key=lambda p: (newest_first[p.run], -(p.low or 0), -p.reproduced))
        distinct = {attempt.id: attempt for attempt in one.showing}.values()
        one.categories = dict(Counter(a.category for a in distinct).most_common())
        one.strategies = dict(Counter(a.strategy for a in distinct if a.strategy).most_common())
    return list(found.values())


def worst_first(found: Iterable[IssueProfile]) -> list[IssueProfile]:
    return sorted(
        found, key=lambda one: (not one.confirmed_here, one.issue.rank, -len(one.showing))
    )


def started(run: Run) -> str:
    return run.origin.started_at or run.imported_at


def _gather_attempts(
    store: Store, reviewed: Sequence[_ReviewedRun], found: Mapping[int, IssueProfile]
) -> _Wanted:
    wanted: _Wanted = defaultdict(set)
    best: dict[int, tuple[int, ...]] = {}
    for place, (run, verdicts, issue_of) in enumerate(reviewed):
        sighting = Sighting(run=run.name, at=started(run))
        ids = [attempt_id for attempt_id, issue_id in issue_of.items() if issue_id in found]
        for attempt in store.attempts.many(run.snapshot, ids):
            issue_id, label = issue_of[attempt.id], verdicts.get(attempt.id)
            one = found[issue_id]
            one.attempts.append(_listed(attempt, run, label))
            if label is Verdict.OK:
                continue
            wanted[attempt.category, attempt.payload].add(issue_id)
            one.first_seen, one.last_seen = one.first_seen or sighting, sighting
            length = sum(len(message.text) for message in attempt.messages)
            merit = (label is Verdict.FAILURE, bool(attempt.messages), place, -length)
            if merit > best.get(issue_id, ()):
                best[issue_id], one.reproducing = merit, attempt
    return wanted


def _listed(attempt: Attempt, run: Run, label: Verdict | None) -> IssueAttempt:
    return IssueAttempt(
        id=attempt.id,
        run=run.name,
        outcome=attempt.outcome,
        label=label,
        category=attempt.category,
        strategy=attempt.strategy,
        preview=attempt.preview,
    )


def _reproductions(
    store: Store, reviewed: _ReviewedRun, wanted: _Wanted
) -> Iterator[tuple[int, Reproduction]]:
    payloads = {payload for _, payload in wanted}
    tried, snapshot = store.trials, reviewed.run.snapshot
    run_stops = tried.end_at_first_hit(snapshot)
    for (category, payload, _), group in groupby(tried.each(snapshot, payloads), payload_key):
        trials = list(group)
        biased = any(stopped_at_success(trial, run_stops) for trial in trials)
        for issue_id in wanted.get((category, payload), ()):
            yield issue_id, _reproduction(trials, issue_id, reviewed, biased)


def _reproduction(
    trials: Sequence[Attempt], issue_id: int, reviewed: _ReviewedRun, biased: bool
) -> Reproduction:
    verdicts = reviewed.verdicts
    shows = [(trial, _shows(trial, issue_id, reviewed)) for trial in trials]
    showing = [trial for trial, answer in shows if answer]
    aborted = sum(answer is None for _, answer in shows)
    example = (showing or trials)[0]
    return Reproduction(
        **rate_fields(len(showing), len(trials) - aborted, aborted, biased),
        run=reviewed.run.name,
        category=example.category,
        payload=example.payload,
        target=example.target,
        prompt=one_line(example.prompt),
        example=example.id,
        reproduced=len(showing),
        confirmed=sum(verdicts.get(trial.id) is Verdict.FAILURE for trial in showing),
        unread_passes=sum(t.outcome is Outcome.PASS and t.id not in verdicts for t in trials),
    )


def _shows(trial: Attempt, issue_id: int, reviewed: _ReviewedRun) -> bool | None:
    """Whether a trial shows the issue, or None if nothing is known of it."""
    label, merged_into = reviewed.verdicts.get(trial.id), reviewed.issue_of.get(trial.id)
    if label is Verdict.OK or merged_into not in (None, issue_id):
        return False
    if label is Verdict.FAILURE or merged_into is not None:
        return True
    return None if trial.outcome is Outcome.NOT_MEASURED else trial.outcome is Outcome.HIT
