"""One file on its way into the store: its single action, and the account of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from adjudicate.exchange.label_rows import LabelRow
from adjudicate.model import Label
from adjudicate.model.exchange import Joined
from adjudicate.store import Store
from adjudicate.store.exchange import PastLabel


class Intake:
    """Use it within one transaction, so that a bad row takes back all that came before."""

    def __init__(self, store: Store, reviewer: str, path: Path, renames: Mapping[str, str]) -> None:
        self.store, self.reviewer, self.path, self.renames = store, reviewer, path, renames
        self.joined = Joined()
        self.taken: list[Label] = []
        self.recorded: int | None = None
        self.carrying = True
        """False once it comes to what was typed into the file, which is first said here."""

    def action(self) -> int:
        """Made on first use, so that a file with nothing new leaves nothing to undo."""
        if self.recorded is None:
            what = f"labels from {self.path.name}"
            with self.store.actions.record(self.reviewer, what, from_copy=self.carrying) as made:
                self.recorded = made
        return self.recorded

    def history(self, row: LabelRow) -> list[PastLabel]:
        return self.store.exchange.history(row.attempt, row.question)

    def add_label(
        self, row: LabelRow, label: Label, *, replacing: bool, replaces: Sequence[str] = ()
    ) -> None:
        joined = self.joined
        joined.changed += replacing
        joined.added += not replacing
        joined.reviewers[label.reviewer] = joined.reviewers.get(label.reviewer, 0) + 1
        self.store.labels.add(self.action(), label, replaces)
        self.taken.append(label)

    def set_note(self, row: LabelRow, reviewer: str, note: str, *, keep_ours: bool) -> None:
        ours = self.store.labels.note(row.attempt, reviewer)
        if keep_ours and ours not in note:
            note = f"{ours}\n{note}"
        if note != ours:
            self.store.labels.add_note(self.action(), row.attempt, reviewer, note)
            self.joined.notes += 1


def standing(history: list[PastLabel], reviewer: str, *, final: bool) -> list[PastLabel]:
    """The reviewer's labels that were not undone, the current one first."""
    wanted = reviewer, final, False
    return [
        past for past in reversed(history) if (past.reviewer, past.final, past.undone) == wanted
    ]
