"""What reviewers said, in the form in which it travels between copies of a store."""

from collections.abc import Sequence

from adjudicate.model import IssueFields, Label, Model
from adjudicate.model.base import empty_list
from adjudicate.model.label import Note
from adjudicate.model.mark import Mark
from adjudicate.model.ruling import FalseHitCause, Ruling
from adjudicate.store import Store


class SharedLabel(Label):
    replaces: list[str] = empty_list()
    """The times of the reviewer's earlier labels on the attempt.

    They tell a change of mind from a second person who has the same name.
    """


class SharedIssue(IssueFields):
    uid: str


class Annotations(Model):
    """All that travels with an attempt, beside its labels and its issue."""

    comments: list[Note] = empty_list()
    """The notes of reviewers who gave it no label."""
    marks: list[Mark] = empty_list()
    causes: list[FalseHitCause] = empty_list()
    rulings: list[Ruling] = empty_list()
    """A ruling on a reply travels with just one of the attempts that have that reply."""

    def __bool__(self) -> bool:
        return any(said for _, said in self)

    @property
    def reviewers(self) -> set[str]:
        return {each.reviewer for _, said in self for each in said}

    def by(self, reviewer: str | None) -> "Annotations":
        kept = {k: [each for each in said if reviewer in (None, each.reviewer)] for k, said in self}
        return self.model_copy(update=kept)


def shared_labels(store: Store, attempt_id: str, question: str) -> list[SharedLabel]:
    return [
        SharedLabel(
            **dict(label),
            replaces=sorted(
                {
                    at
                    for past in store.exchange.history(attempt_id, label.question)
                    if (past.reviewer, past.final) == (label.reviewer, label.final)
                    for at in past.times
                    if at < label.at
                }
            ),
        )
        for label in store.labels.on(attempt_id, question)
    ]


def annotations(
    store: Store, attempt_id: str, labels: Sequence[Label], rulings: list[Ruling]
) -> Annotations:
    labellers = {label.reviewer for label in labels}
    cause = store.false_hits.on(attempt_id)
    return Annotations(
        comments=[n for n in store.labels.notes(attempt_id) if n.reviewer not in labellers],
        marks=store.marks.on(attempt_id, removed=True),
        causes=[cause] if cause else [],
        rulings=rulings,
    )
