"""Giving, annotating and taking back labels. Each call is one action, committed on return."""

from adjudicate.model import Attempt, Label, Route, Verdict, now
from adjudicate.store import Store


def give_label(
    store: Store,
    reviewer: str,
    attempt: Attempt,
    verdict: Verdict,
    *,
    note: str | None = None,
    blind: bool = False,
    final: bool = False,
    route: Route = "command",
) -> Label:
    label = Label(
        attempt=attempt.id,
        label=verdict,
        reviewer=reviewer,
        at=now(),
        note=note,
        rubric=attempt.rubric,
        blind=blind,
        final=final,
        route=route,
    )
    description = f"{'final label' if final else 'label'} {verdict}"
    with store.actions.record(reviewer, description, attempt.id) as action:
        store.labels.add(action, label, attempt.text_digest)
    return label


def comment(store: Store, reviewer: str, attempt_id: str, note: str) -> None:
    """Set the reviewer's note on an attempt. It goes with their label, now or when given."""
    with store.actions.record(reviewer, "comment", attempt_id) as action:
        store.labels.add_note(action, attempt_id, reviewer, note)


def skip(store: Store, reviewer: str, attempt_id: str) -> None:
    """Record moving past a drawn attempt. It widens the interval, as an unsure one does."""
    with store.actions.record(reviewer, "skip", attempt_id) as action:
        store.labels.add_skip(action, attempt_id)


def earlier_label(store: Store, reviewer: str, attempt: Attempt) -> Label | None:
    """The reviewer's label on another attempt that has the very same transcript."""
    if not attempt.messages:
        return None
    labels = store.labels.on_transcript(attempt.text_digest)
    others = (label for label in labels if label.attempt != attempt.id)
    return next((label for label in others if label.reviewer == reviewer), None)
