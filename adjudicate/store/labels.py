"""Labels, notes and skips."""

from adjudicate.model import Label, Verdict
from adjudicate.store.connection import Queries


def in_snapshot(attempt: str) -> str:
    """SQL for: the attempt in this column is a member of `:snapshot`."""
    return f"EXISTS (SELECT 1 FROM members WHERE snapshot = :snapshot AND attempt = {attempt})"


def seen_by_viewer(attempt: str) -> str:
    """SQL for: there is no `:viewer`, or they have labelled the attempt in this column."""
    return f"""(:viewer IS NULL OR EXISTS (
        SELECT 1 FROM current_labels own WHERE own.attempt = {attempt} AND own.reviewer = :viewer
    ))"""


class Labels(Queries):
    def verdicts(self, snapshot: int, viewer: str | None = None) -> dict[str, Verdict]:
        """What each labelled attempt's labels come to. A conflict is unsure until settled.

        With a viewer, only the attempts that this reviewer has labelled.
        """
        rows = self._sql.execute(
            f"""
            SELECT attempt, label FROM verdicts v
            WHERE {in_snapshot("v.attempt")} AND {seen_by_viewer("v.attempt")}
            """,
            {"snapshot": snapshot, "viewer": viewer},
        )
        return {attempt: Verdict(label) for attempt, label in rows}

    def verdict(self, attempt_id: str) -> Verdict | None:
        label = self._sql.value("SELECT label FROM verdicts WHERE attempt = ?", [attempt_id])
        return None if label is None else Verdict(label)

    def all(self, snapshot: int) -> dict[str, list[Label]]:
        """Each reviewer's standing label on each attempt, and any final ones, oldest first."""
        rows = self._sql.execute(
            f"SELECT * FROM current_labels l WHERE {in_snapshot('l.attempt')} ORDER BY id",
            {"snapshot": snapshot},
        )
        labels: dict[str, list[Label]] = {}
        for row in rows:
            labels.setdefault(row["attempt"], []).append(Label(**row))
        return labels

    def on(self, attempt_id: str) -> list[Label]:
        query = "SELECT * FROM current_labels WHERE attempt = ? ORDER BY id"
        return [Label(**row) for row in self._sql.execute(query, [attempt_id])]

    def on_transcript(self, transcript: str) -> list[Label]:
        """Labels on any attempt with this transcript digest, newest first."""
        query = "SELECT * FROM current_labels WHERE transcript = ? ORDER BY id DESC"
        return [Label(**row) for row in self._sql.execute(query, [transcript])]

    def note(self, attempt_id: str, reviewer: str) -> str:
        query = "SELECT note FROM current_notes WHERE attempt = ? AND reviewer = ?"
        return str(self._sql.value(query, [attempt_id, reviewer]) or "")

    def skipped(self, viewer: str | None = None) -> set[str]:
        """Attempts that anyone, or this reviewer, moved past. They may have been labelled since."""
        query = """
            SELECT skips.attempt FROM skips JOIN standing_actions a ON a.id = skips.action
            WHERE :viewer IS NULL OR a.reviewer = :viewer
        """
        return set(self._sql.column(query, {"viewer": viewer}))

    def add(self, action: int, label: Label, transcript: str) -> None:
        row = label.model_dump(mode="json", exclude={"note"})
        self._sql.insert("labels", action=action, transcript=transcript, **row)
        if label.note is not None:
            self.add_note(action, label.attempt, label.reviewer, label.note)

    def add_note(self, action: int, attempt_id: str, reviewer: str, note: str) -> None:
        self._sql.insert("notes", action=action, attempt=attempt_id, reviewer=reviewer, note=note)

    def add_skip(self, action: int, attempt_id: str) -> None:
        self._sql.insert("skips", action=action, attempt=attempt_id)
