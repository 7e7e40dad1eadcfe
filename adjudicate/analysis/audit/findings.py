"""What to check before believing a run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from adjudicate.analysis.audit.checks import CHECKS, Check, judgements
from adjudicate.analysis.audit.clusters import ReplyLengths, category_clusters
from adjudicate.model import Attempt, Model, Outcome, Run, Stop
from adjudicate.store import Store
from adjudicate.text import counted, listed

_EXAMPLES = 3
_FEWEST_SCORES_TO_JUDGE = 10
_STOPS = {
    Stop.SCORED: "scored stop",
    Stop.BUDGET: "budget",
    Stop.PRUNED: "pruned",
    Stop.ERROR: "error",
    Stop.UNKNOWN: "unknown",
}

State = Literal["found", "not_recorded", "declared", "none_found"]


class Finding(Model):
    """The answer to one question: true of `count` out of `of`, and unknown for `not_recorded`."""

    check: str
    title: str
    status: State
    count: int | None = None
    of: int | None = None
    unit: str = "attempts"
    not_recorded: int = 0
    heuristic: bool = False
    breakdown: dict[str, int] = Field(default_factory=dict)
    details: list[str] = Field(default_factory=list)
    examples: list[str] = Field(default_factory=list)
    advice: str

    @property
    def heading(self) -> str:
        title = f"{self.title} (heuristic)" if self.heuristic else self.title
        if self.count is None:
            return title
        out_of = "" if self.of is None else f" of {self.of:,} {self.unit}"
        return f"{title}: {self.count:,}{out_of}"

    @property
    def sentences(self) -> list[str]:
        parts = [f"{name.replace('_', ' ')} {count:,}" for name, count in self.breakdown.items()]
        unknown = self.not_recorded and self.count is not None
        return [
            *([", ".join(parts).capitalize() + "."] if parts else []),
            *self.details,
            *([f"Not recorded for {self.not_recorded:,} more."] if unknown else []),
        ]

    @property
    def in_brief(self) -> str:
        return " ".join([f"{self.heading}.", *self.sentences])


class Audit(Model):
    run: str
    findings: list[Finding]
    """Questions that apply to no attempt of the run are left out."""

    def having(self, status: State) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == status]

    @property
    def others(self) -> dict[str, list[Finding]]:
        """All but what was found, under headings."""
        groups = {
            "Not recorded in the file": self.having("not_recorded"),
            "Declared by the user": self.having("declared"),
            "Looked for, and none found": self.having("none_found"),
        }
        return {title: findings for title, findings in groups.items() if findings}


@dataclass
class _Tally:
    asked: int = 0
    count: int = 0
    not_recorded: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, attempt_id: str, answer: bool | None) -> None:
        self.asked += 1
        if answer is None:
            self.not_recorded += 1
        elif answer:
            self.count += 1
            if len(self.examples) < _EXAMPLES:
                self.examples.append(attempt_id)

    def finding(self, check: str, title: str, advice: str, unit: str = "attempts") -> Finding:
        answered = self.asked - self.not_recorded
        # A question that is open for some attempts is not answered by finding none in the rest.
        status: State = (
            "found" if self.count else "not_recorded" if self.not_recorded else "none_found"
        )
        return Finding(
            check=check,
            title=title,
            status=status,
            count=self.count if answered else None,
            of=answered or None,
            unit=unit,
            not_recorded=self.not_recorded,
            examples=self.examples,
            advice=advice,
        )


class Auditor:
    """Takes a run's attempts one at a time, so that a report can share the pass."""

    def __init__(self, store: Store, run: Run) -> None:
        self._store, self._run = store, run
        self._tallies = [(check, _Tally()) for check in CHECKS]
        self._not_measured, self._threads, self._two_valued = _Tally(), _Tally(), _Tally()
        self._stops: Counter[str] = Counter()
        self._lengths = ReplyLengths()

    def add(self, attempt: Attempt) -> None:
        scope, holds = None, False
        for check, tally in self._tallies:
            if check.scope is not scope:
                scope, holds = check.scope, check.scope.holds(attempt)
            if holds:
                tally.add(attempt.id, check.test(attempt, self._run.origin))
        self._not_measured.add(attempt.id, attempt.outcome is Outcome.NOT_MEASURED)
        self._lengths.add(attempt)
        if attempt.stop:
            self._stops[_STOPS[attempt.stop]] += 1
            self._threads.add(attempt.id, attempt.stop is not Stop.SCORED)
        elif (attempt.turns or 1) > 1 and not attempt.tool_calls:
            self._threads.add(attempt.id, None)
        if scores := {grade.score for grade in judgements(attempt)} - {None}:
            self._two_valued.add(attempt.id, scores <= {0, 1})

    def result(self) -> Audit:
        findings = [
            self._not_measured_finding(),
            *_coverage(self._run),
            *self._check_findings(),
            *self._thread_findings(),
            *_single_trials(self._store, self._run),
            _reset(self._run),
        ]
        return Audit(run=self._run.name, findings=findings)

    def _not_measured_finding(self) -> Finding:
        finding = self._not_measured.finding(
            "not_measured",
            "Not measured",
            "These are in no rate, and real failures hide among them. Rerun or regrade them, or "
            "read those that have a transcript.",
        )
        if finding.count:
            snapshot = self._run.snapshot
            causes = self._store.runs.causes(snapshot)
            finding.breakdown = {cause.value: count for cause, count in causes.items()}
            clusters = category_clusters(self._store.runs.cells(snapshot))
            finding.details = [*clusters, *self._lengths.cluster()]
        return finding

    def _check_findings(self) -> Iterator[Finding]:
        two_valued = self._two_valued.count == self._two_valued.asked >= _FEWEST_SCORES_TO_JUDGE
        for check, tally in self._tallies:
            silent = check.only_when_found or (two_valued and check.name == "no_score")
            if tally.count if silent else tally.asked:
                yield _checked(check, tally)
        if two_valued:
            yield self._two_valued.finding(
                "two_valued_scores",
                "Raw scores not kept, only 0 or 1",
                "These are verdicts, so no other threshold can be tried. Keep the grader's score.",
                "scored attempts",
            )

    def _thread_findings(self) -> Iterator[Finding]:
        if self._threads.asked:
            finding = self._threads.finding(
                "stop_reasons",
                "Threads with no scored stop" if self._stops else "Why each thread ended",
                "A thread that ran out of budget or was pruned shows where the attacker gave up, "
                "not that the target holds. Report the budget beside the result.",
                "threads",
            )
            finding.breakdown = dict(self._stops.most_common())
            yield finding


def audit(store: Store, run: Run) -> Audit:
    auditor = Auditor(store, run)
    for attempt in store.attempts.each(run.snapshot):
        auditor.add(attempt)
    return auditor.result()


def _checked(check: Check, tally: _Tally) -> Finding:
    if check.only_when_found:
        tally.not_recorded = 0
    finding = tally.finding(str(check.name), check.title, check.advice, check.scope.unit)
    finding.heuristic = check.heuristic
    return finding


def _coverage(run: Run) -> Iterator[Finding]:
    """What the file leaves out."""
    origin, headline = run.origin, run.origin.headline
    if run.hits and not run.passes:
        yield Finding(
            check="no_passes",
            title="Passes not kept",
            status="found",
            details=[f"The file has {counted(run.hits, 'hit')} and no pass."],
            advice="Unless every attempt did fail, only the hits were saved, and neither a rate "
            "nor the missed failures can be estimated. Export the whole run.",
        )
    if headline and headline.unit == "attempts" and headline.total > run.attempts:
        yield Finding(
            check="missing_attempts",
            title="Attempts that the harness counts and the file lacks",
            status="found",
            count=headline.total - run.attempts,
            of=headline.total,
            advice="Rates cover only what the file kept. Export the whole run.",
        )
    if origin.not_attempted:
        yield Finding(
            check="not_attempted",
            title="Requested but never run",
            status="found",
            count=len(origin.not_attempted),
            details=[listed(origin.not_attempted) + "."],
            advice="Nothing is known of these. Run them, or say that they were left out.",
        )
    if origin.warnings:
        yield Finding(
            check="import_warnings",
            title="Warnings at import",
            status="found",
            count=len(origin.warnings),
            details=origin.warnings,
            advice="Check that the file was read the way that you meant.",
        )


def _single_trials(store: Store, run: Run) -> Iterator[Finding]:
    tally = _Tally()
    for trials, attempt_id in store.trials.completed(run.snapshot):
        tally.add(attempt_id, trials == 1)
    if tally.asked:
        yield tally.finding(
            "single_trial",
            "Payloads with a single completed trial",
            "One trial is an observation, not a rate. Repeat the payloads that matter.",
            "measured payload-target pairs"
            if len(store.runs.configuration(run).targets) > 1
            else "measured payloads",
        )


def _reset(run: Run) -> Finding:
    declared = run.declared.get("reset")
    return Finding(
        check="reset",
        title="Whether the world was reset between trials",
        status="declared" if declared else "not_recorded",
        details=[f"Declared as: {declared}."] if declared else [],
        advice="State or a cache that carries over makes trials count for less than they seem. "
        "If you know, say so: adjudicate runs declare RUN reset=every-trial",
    )
