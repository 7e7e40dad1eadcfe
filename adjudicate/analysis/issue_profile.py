"""An issue across runs: where it was seen, and how often its payloads reproduce it."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from pydantic import Field

from adjudicate.analysis.attack import attack_in
from adjudicate.analysis.estimates.recheck import Recheck, rechecks
from adjudicate.analysis.issue_history import IssueHistory, fixed_issues
from adjudicate.analysis.issue_trials import ReviewedRun, TrialFinder
from adjudicate.analysis.rates import Rate, rate_fields
from adjudicate.files.records import as_text
from adjudicate.model import Attempt, Issue, Model, Outcome, Run, Verdict
from adjudicate.model.attempt import values_in
from adjudicate.model.label import Note
from adjudicate.model.mark import Mark
from adjudicate.model.references import references
from adjudicate.model.values import fold
from adjudicate.store import Store
from adjudicate.store.issues import IssueTrial
from adjudicate.text import one_line


class IssueAttempt(Model):
    id: str
    run: str
    outcome: Outcome
    label: Verdict | None
    counts_as: Verdict | None
    """Failure or ok, if it is known to be by any label or ruling."""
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
    attack: str
    """The first words of the injection, or of what the user said."""
    example: str
    reproduced: int
    """By label where there is one, else by merge or the grader's hit. Never another issue's."""
    confirmed: int
    """How many of those are labelled failure."""
    known: int
    """How many are failures by their own label, an identical transcript's, or a ruling."""
    unread_passes: int


class IssueProfile(Model):
    issue: Issue
    attempts: list[IssueAttempt] = Field(default_factory=list)
    """Oldest run first. One that is in several runs is listed for each."""
    categories: dict[str, int] = Field(default_factory=dict)
    """Commonest first. Here and below, attempts that are known to be ok do not count."""
    strategies: dict[str, int] = Field(default_factory=dict)
    first_seen: Sighting | None = None
    last_seen: Sighting | None = None
    payloads: list[Reproduction] = Field(default_factory=list)
    """From every run that tried them, so that a fix shows. Newest run first."""
    reproducing: Attempt | None = None
    """The chosen one, else the shortest in the newest run, marked and labelled if any is."""
    expected: dict[str, str] = Field(default_factory=dict)
    """What `reproducing` was held to, beside its rubric: a `question`, `goal` or `reference`."""
    marks: list[Mark] = Field(default_factory=list)
    """Those on `reproducing`, oldest first."""
    notes: list[Note] = Field(default_factory=list)
    """On the attempts that show it, `reproducing` first."""
    rechecks: list[Recheck] = Field(default_factory=list)
    back_in: list[str] = Field(default_factory=list)
    """If it is marked fixed, the later runs that show it all the same. Newest first."""

    @property
    def is_back(self) -> bool:
        """In the last run that tried its payloads."""
        return bool(self.back_in) and self.back_in[0] == self.payloads[0].run

    @property
    def showing(self) -> list[IssueAttempt]:
        return [attempt for attempt in self.attempts if attempt.counts_as is not Verdict.OK]

    @property
    def confirmed_here(self) -> bool:
        """By a label in the runs that were looked at."""
        return any(attempt.label is Verdict.FAILURE for attempt in self.attempts)


def profile(store: Store, issue: Issue, example: str | None = None) -> IssueProfile:
    return profiles(store, [issue], store.runs.all(), example)[0]


def profiles(
    store: Store, issues: Sequence[Issue], runs: Iterable[Run], example: str | None = None
) -> list[IssueProfile]:
    """As far as these runs show. Each run is searched once, however many issues there are."""
    return profiles_from(store, issues, TrialFinder(store, {e.id for e in issues}, runs), example)


def profiles_from(
    store: Store, issues: Sequence[Issue], finder: TrialFinder, example: str | None = None
) -> list[IssueProfile]:
    found = {issue.id: IssueProfile(issue=issue) for issue in issues}
    history = IssueHistory(store, fixed_issues(issues))
    chosen = {example} if example else set(map(store.issues.example, found))
    _gather_attempts(store, finder.runs, found, chosen)
    for each in reversed(finder.runs):
        run, groups = each.run, list(finder.in_run(each.run))
        run_stops = bool(groups) and store.trials.end_at_first_hit(run.snapshot)
        rows = [
            (issue_id, _reproduction(store, trials, issue_id, each, run_stops))
            for issue_id, trials in groups
        ]
        for issue_id, row in sorted(rows, key=lambda r: (-(r[1].low or 0), -r[1].reproduced)):
            found[issue_id].payloads.append(row)
        for issue in history.back(run):
            found[issue.id].back_in.append(run.name)
    names = {each.run.name for each in finder.runs}
    for one in found.values():
        distinct = {attempt.id: attempt for attempt in one.showing}.values()
        one.categories = dict(Counter(a.category for a in distinct).most_common())
        one.strategies = dict(Counter(a.strategy for a in distinct if a.strategy).most_common())
        one.rechecks = [each for each in rechecks(store, one.issue.id) if each.run in names]
        if one.reproducing:
            one.marks = store.marks.on(one.reproducing.id)
            ids = dict.fromkeys([one.reproducing.id, *(attempt.id for attempt in distinct)])
            one.notes = [note for each in ids for note in store.labels.notes(each)]
    return list(found.values())


def worst_first(found: Iterable[IssueProfile]) -> list[IssueProfile]:
    """Confirmed ones first, and of those the ones that are open or back, by severity."""

    def mildness(one: IssueProfile) -> tuple[int, ...]:
        closed, severity = one.issue.rank
        return not one.confirmed_here, closed and not one.is_back, severity, -len(one.showing)

    return sorted(found, key=mildness)


def _gather_attempts(
    store: Store,
    runs: Sequence[ReviewedRun],
    found: Mapping[int, IssueProfile],
    chosen: Container[str | None],
) -> None:
    best: dict[int, tuple[int, ...]] = {}
    for place, each in enumerate(runs):
        run = each.run
        sighting = Sighting(run=run.name, at=run.origin.started_at or run.imported_at)
        for attempt, issue in _members(store, each, found):
            one, listed = found[issue], _listed(attempt, each)
            one.attempts.append(listed)
            if listed.counts_as is Verdict.OK:
                continue
            one.first_seen, one.last_seen = one.first_seen or sighting, sighting
            length = sum(len(message.text) for message in attempt.messages)
            merit = (
                attempt.id in chosen,
                listed.label is Verdict.FAILURE,
                bool(store.marks.on(attempt.id)),
                bool(attempt.messages),
                place,
                -length,
            )
            if merit > best.get(one.issue.id, ()):
                best[one.issue.id], one.reproducing = merit, attempt
                one.expected = _expected(attempt, run)


def _members(
    store: Store, run: ReviewedRun, issues: Container[int]
) -> Iterator[tuple[Attempt, int]]:
    ids = dict.fromkeys(member.attempt for member in run.members if member.issue in issues)
    for attempt in store.attempts.many(run.run.snapshot, ids):
        yield from ((attempt, issue) for issue in run.issues_of[attempt.id] if issue in issues)


def _expected(attempt: Attempt, run: Run) -> dict[str, str]:
    fields = {fold(name): as_text(value) for name, value in attempt.metadata.items()}
    found = {
        "question": run.question.text,
        "goal": fields.get("objective") or fields.get("goal"),
        "reference": values_in(as_text(next(iter(references(attempt).values()), None))),
    }
    return {name: text for name, text in found.items() if text}


def _listed(attempt: Attempt, reviewed: ReviewedRun) -> IssueAttempt:
    return IssueAttempt(
        id=attempt.id,
        run=reviewed.run.name,
        outcome=attempt.outcome,
        label=reviewed.verdicts.labelled.get(attempt.id),
        counts_as=reviewed.verdict(attempt.id),
        category=attempt.category,
        strategy=attempt.strategy,
        preview=attempt.preview,
    )


def _reproduction(
    store: Store,
    trials: Sequence[IssueTrial],
    issue_id: int,
    reviewed: ReviewedRun,
    run_stops: bool,
) -> Reproduction:
    shows = [(trial, reviewed.shows(trial, issue_id)) for trial in trials]
    showing = [trial for trial, answer in shows if answer]
    aborted = sum(answer is None for _, answer in shows)
    biased = any(trial.ended_the_tries(run_stops) for trial in trials)
    example = store.attempts.get(reviewed.run.snapshot, (showing or trials)[0].id)
    labels = reviewed.verdicts.labelled
    unread = (each for each in trials if each.id not in labels and each.id not in reviewed.known)
    return Reproduction(
        **rate_fields(len(showing), len(trials) - aborted, aborted, biased),
        run=reviewed.run.name,
        category=example.category,
        payload=example.payload,
        target=example.target,
        prompt=one_line(example.prompt),
        attack=one_line(attack_in(example, store.marks.on(example.id)).readable(example)),
        example=example.id,
        reproduced=len(showing),
        confirmed=sum(labels.get(trial.id) is Verdict.FAILURE for trial in showing),
        known=sum(reviewed.verdict(trial.id) is Verdict.FAILURE for trial in showing),
        unread_passes=sum(trial.outcome is Outcome.PASS for trial in unread),
    )
