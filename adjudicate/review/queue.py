"""A draw's attempts in reading order."""

from adjudicate.model import Sample
from adjudicate.review.listing import ListedAttempt, list_attempts
from adjudicate.review.matching import counterpart
from adjudicate.store import Store


class QueuedAttempt(ListedAttempt):
    run: str
    """The run that it is of. A draw against an earlier run holds attempts of both."""
    counterpart: str | None
    """In such a draw, the id of the other run's attempt at the same payload."""


def queued(store: Store, sample: Sample, unread_by: str | None = None) -> list[QueuedAttempt]:
    found = {}
    for run, snapshot in set(map(sample.source, sample.draws)):
        read = store.labels.verdicts(snapshot, unread_by) if unread_by else {}
        own = (draw.attempt for draw in sample.draws if sample.source(draw)[0] == run)
        attempts = list(store.attempts.many(snapshot, (id_ for id_ in own if id_ not in read)))
        name = store.runs.get(run).name
        for attempt, listed in zip(attempts, list_attempts(store, attempts, snapshot), strict=True):
            other = counterpart(store, sample, run, attempt)
            found[attempt.id] = QueuedAttempt(
                **dict(listed), run=name, counterpart=other.attempt if other else None
            )
    return [found[draw.attempt] for draw in sample.draws if draw.attempt in found]
