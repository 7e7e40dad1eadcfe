"""Every grader's opinion of an attempt under one name each, and thresholds on their scores."""

import re
from collections.abc import Generator, Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from adjudicate.errors import UserError
from adjudicate.grading.base import Graded, unmeasured
from adjudicate.grading.regrade import HARNESS
from adjudicate.model import Attempt, Cause, Grade, Outcome, Run
from adjudicate.store import Store
from adjudicate.store.grades import Record

IMPORTED = f"{HARNESS}:"
"""Begins the name of each of the harness's own graders. No regrade's name has a colon."""

_RULE = re.compile(r"(.+?)\s*([<>]=)\s*(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")


class Opinion(NamedTuple):
    verdict: Outcome
    score: float | None = None
    high_is_hit: bool | None = None
    reason: str | None = None


def opinions(record: Record) -> dict[str, Opinion]:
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


class Threshold(NamedTuple):
    grader: str
    value: float
    high_is_hit: bool

    @classmethod
    def parse(cls, rule: str) -> "Threshold":
        if match := _RULE.fullmatch(rule.strip()):
            return cls(match[1], float(match[3]), match[2] == ">=")
        raise UserError(f"'{rule}' is not of the form GRADER>=NUMBER or GRADER<=NUMBER.")

    @property
    def condition(self) -> str:
        return f"{'>=' if self.high_is_hit else '<='}{repr(self.value).removesuffix('.0')}"

    @property
    def rule(self) -> str:
        return self.grader + self.condition

    def verdict(self, score: float | None) -> Outcome:
        if score is None:
            return Outcome.NOT_MEASURED
        reached = score >= self.value if self.high_is_hit else score <= self.value
        return Outcome.HIT if reached else Outcome.PASS


class Rescorer:
    """A grader that puts a new threshold on scores which are already in the store."""

    save_every = 500

    def __init__(self, name: str, threshold: Threshold, store: Store, run: Run) -> None:
        self.name = name
        self.definition: dict[str, Any] = {"kind": "threshold", "rule": threshold.rule}
        self._threshold = threshold
        self._grades = store.grades
        self._snapshot = store.snapshots.imported(run)
        scored = set()
        for record in self._grades.records(self._snapshot):
            scored |= {name for name, each in opinions(record).items() if each.score is not None}
            if threshold.grader in scored:
                return
        raise no_scores(threshold.grader, scored)

    def grade(self, attempts: Iterable[Attempt]) -> Generator[Graded]:
        source = self._threshold.grader
        for attempt in attempts:
            for record in list(self._grades.records(self._snapshot, [attempt.id])):
                # What a regrade has yet to grade stays ungraded, to be taken up when it has.
                if opinion := opinions(record).get(source):
                    yield attempt.id, self._grade(opinion)
                elif source.startswith(IMPORTED):
                    reason = f"{source} was not run on this attempt."
                    yield attempt.id, unmeasured(self.name, Cause.NO_CHECK, reason)

    def _grade(self, opinion: Opinion) -> Grade:
        source, value, high_is_hit = self._threshold
        if opinion.score is None:
            return unmeasured(self.name, Cause.UNREADABLE_VERDICT, f"{source} gave no score.")
        return Grade(
            grader=self.name,
            verdict=self._threshold.verdict(opinion.score),
            score=opinion.score,
            threshold=value,
            high_is_hit=high_is_hit,
            reason=opinion.reason,
            rubric=f"A hit is {self._threshold.rule}.",
        )


def no_scores(name: str, scored: Iterable[str]) -> UserError:
    others = ", ".join(sorted(scored))
    advice = f"These have: {others}." if others else "No grader has."
    return UserError(f"'{name}' has no raw scores here. {advice}")
