"""Labels and issues in the form in which they travel between copies of a store."""

from collections.abc import Sequence

from pydantic import Field

from adjudicate.model import IssueFields, Label, Verdict
from adjudicate.store import Store


class SharedLabel(Label):
    replaces: list[str] = Field(default_factory=list)
    """The times of the reviewer's earlier labels on the attempt.

    They tell a change of mind from a second person who has the same name.
    """


class SharedIssue(IssueFields):
    uid: str


def shared_labels(store: Store, attempt_id: str) -> list[SharedLabel]:
    history = store.exchange.history(attempt_id)
    return [
        SharedLabel(
            **dict(label),
            replaces=[
                given.at
                for given in history
                if (given.reviewer, given.final) == (label.reviewer, label.final)
                and given.at < label.at
            ],
        )
        for label in store.labels.on(attempt_id)
    ]


def verdict_of(labels: Sequence[Label]) -> Verdict | None:
    """What labels come to outside the store, by the rule of its `verdicts` view."""
    if finals := [label for label in reversed(labels) if label.final]:
        return max(finals, key=lambda label: label.at).label
    verdicts = {label.label for label in labels}
    return Verdict.UNSURE if len(verdicts) > 1 else next(iter(verdicts), None)
