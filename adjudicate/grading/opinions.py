"""Every grader's opinion of an attempt under one name each, and thresholds on their scores."""

from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from adjudicate.errors import UserError
from adjudicate.grading.base import Save, unmeasured
from adjudicate.grading.names import HARNESS, IMPORTED
from adjudicate.model import Attempt, Cause, Grade, Outcome, Run
from adjudicate.model.rules import Rule
from adjudicate.store import Store
from adjudicate.store.grades import GradeRecord


class Opinion(NamedTuple):
    verdict: Outcome
    score: float | None = None
    high_is_hit: bool | None = None
    reason: str | None = None


def opinions(record: GradeRecord) -> dict[str, Opinion]:
    """By grader: the harness's outcome, each of its own graders, and each regrade."""
    found = {HARNESS: Opinion(record.imported.outcome)}
    by_grader = attrgetter("grader")
    for name, grades in groupby(sorted(record.imported.grades or (), key=by_grader), by_grader):
        found[IMPORTED + name] = _opinion(list(grades))
    return found | {grade.grader: _opinion([grade]) for grade in record.regrades}


def _opinion(grades: list[Grade]) -> Opinion:
    """A grader that saw several turns or checks is taken at its worst."""
    hits = [grade for grade in grades if grade.verdict is Outcome.HIT]
    unread = [grade for grade in grades if grade.verdict in (None, Outcome.NOT_MEASURED)]
    worst = (hits or unread or grades)[0]
    scores = [
        grade.score
        for grade in grades
        if grade.score is not None and grade.verdict is not Outcome.NOT_MEASURED
    ]
    score = None
    if len(scores) == len(grades) and (len(set(scores)) == 1 or worst.high_is_hit is not None):
        score = max(scores) if worst.high_is_hit else min(scores)
    return Opinion(worst.verdict or Outcome.NOT_MEASURED, score, worst.high_is_hit, worst.reason)


def verdict_by(rule: Rule, score: float | None) -> Outcome:
    if score is None:
        return Outcome.NOT_MEASURED
    return Outcome.HIT if rule.matches(score) else Outcome.PASS


class Rescorer:
    """A grader that puts a new threshold on scores which are already in the store."""

    save_every = 500

    def __init__(self, name: str, rule: Rule, store: Store, run: Run) -> None:
        self.name = name
        self.definition: dict[str, Any] = {"kind": "threshold", "rule": str(rule)}
        source = store.grades.grader(run, rule.field)
        if source and (source.version or 1) > 1:
            self.definition["of_version"] = source.version
        self._rule = rule
        self._grades = store.grades
        self._snapshot = store.snapshots.imported(run)
        scored = set()
        for record in self._grades.records(self._snapshot):
            scored |= {name for name, each in opinions(record).items() if each.score is not None}
            if rule.field in scored:
                return
        raise no_scores(rule.field, scored)

    def grade(self, attempts: Iterable[Attempt], save: Save) -> None:
        source = self._rule.field
        for attempt in attempts:
            for record in list(self._grades.records(self._snapshot, [attempt.id])):
                # What a regrade has yet to grade stays ungraded, to be taken up when it has.
                if opinion := opinions(record).get(source):
                    save(attempt.id, self._grade(opinion))
                elif source.startswith(IMPORTED):
                    reason = f"{source} was not run on this attempt."
                    save(attempt.id, unmeasured(self.name, Cause.NO_CHECK, reason))

    def _grade(self, opinion: Opinion) -> Grade:
        rule = self._rule
        if opinion.score is None:
            return unmeasured(self.name, Cause.UNREADABLE_VERDICT, f"{rule.field} gave no score.")
        return Grade(
            grader=self.name,
            verdict=verdict_by(rule, opinion.score),
            score=opinion.score,
            threshold=rule.threshold,
            high_is_hit=rule.high_matches,
            reason=opinion.reason,
            rubric=f"A hit is {rule}.",
        )


def no_scores(name: str, scored: Iterable[str]) -> UserError:
    others = ", ".join(sorted(scored))
    advice = f"These have: {others}." if others else "No grader has."
    return UserError(f"'{name}' has no raw scores here. {advice}")
