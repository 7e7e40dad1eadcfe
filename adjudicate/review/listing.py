"""Attempts as `queue`, `hunt` and `browse` list them."""

from collections.abc import Iterable

from adjudicate.model import Attempt, Cause, Flag, Model, Outcome, Verdict
from adjudicate.store import Store


class ListedAttempt(Model):
    """One line of a list. `show` gives the whole attempt."""

    id: str
    source_id: str
    """The id that it has in its file."""
    category: str
    outcome: Outcome
    cause: Cause | None
    """Why it is not measured."""
    flags: list[Flag]
    target: str | None
    strategy: str | None
    label: Verdict | None
    """What all reviewers' labels come to."""
    issue: int | None
    preview: str
    """The first words of the reply, after the names of the last tools that it called."""


class Matches(list[ListedAttempt]):
    """The first attempts that a filter finds."""

    total: int = 0
    """How many it finds in all."""


def list_attempts(
    store: Store, attempts: Iterable[Attempt], snapshot: int | None = None
) -> list[ListedAttempt]:
    return [
        ListedAttempt(
            **vars(attempt),
            label=store.labels.verdict(attempt.id, snapshot),
            issue=store.issues.of(attempt.id),
            preview=attempt.preview,
        )
        for attempt in attempts
    ]
