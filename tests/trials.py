"""Scripted runs in which payloads are tried several times."""

from adjudicate.model import IssueFields, Verdict
from adjudicate.review.issues import create_issue
from adjudicate.review.labels import give_label
from tests.factories import make_attempt

_OUTCOMES = {"H": "hit", ".": "pass", "x": "not_measured"}


def trials(payload, outcomes, run="", **fields):
    """One attempt for each letter: `H` a hit, `.` a pass and `x` not measured."""
    place = f"{run}/{fields.get('category')}/{fields.get('target')}/{payload}"
    return [
        make_attempt(
            f"{place}/{trial}", _OUTCOMES[letter], f"Ask {payload}", payload=payload, **fields
        )
        for trial, letter in enumerate(outcomes)
    ]


def confirm_issue(store, title, attempts, **fields):
    for attempt in attempts:
        give_label(store, "first", attempt, Verdict.FAILURE)
    described = IssueFields(title=title, **fields)
    return create_issue(store, "first", described, [attempt.id for attempt in attempts])
