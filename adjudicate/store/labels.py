"""Labels, notes and skips."""

import json
from collections.abc import Mapping

from adjudicate.model import Label, Verdict
from adjudicate.model.label import Note, consensus
from adjudicate.store.actions import Events
from adjudicate.store.connection import ANY_SHARD

_EVENTS_ON_ATTEMPTS = ("labels", "notes", "skips", "marks", "causes", "rulings", "merges")


def answers(label: str, member: str = "m") -> str:
    """SQL for: this label or verdict counts for that row of `members`."""
    return f"{label}.attempt = {member}.attempt AND {label}.question IS {member}.question"


def in_snapshot(attempt: str) -> str:
    """SQL for: the attempt in this column is a member of `:snapshot`."""
    return f"EXISTS (SELECT 1 FROM members WHERE snapshot = :snapshot AND attempt = {attempt})"


def seen_by_viewer(attempt: str, question: str = "own.question") -> str:
    """SQL for: there is no `:viewer`, or they have labelled the attempt in this column."""
    return f"""(:viewer IS NULL OR EXISTS (
        SELECT 1 FROM current_labels own
        WHERE own.attempt = {attempt} AND own.question IS {question} AND own.reviewer = :viewer
    ))"""


class Labels(Events):
    """A label answers one question. With no `snapshot`, that of the attempt's newest run."""

    def verdicts(self, snapshot: int, viewer: str | None = None) -> dict[str, Verdict]:
        """What each labelled attempt's labels come to. A conflict is unsure until settled.

        With a viewer, only the attempts that this reviewer has labelled.
        """
        rows = self._sql.execute(
            f"""
            SELECT l.attempt, l.label FROM {self._with_members("verdicts", snapshot)}
            WHERE {answers("l")} AND {seen_by_viewer("l.attempt", "l.question")} ORDER BY 1
            """,
            {"snapshot": snapshot, "viewer": viewer},
        )
        return {attempt: Verdict(label) for attempt, label in rows}

    def carried(self, snapshot: int) -> dict[str, Verdict]:
        """For attempts with no label, the verdict on their transcript and question in any run."""
        few = f"AND {ANY_SHARD} AND m.transcript IN (SELECT transcript FROM labels)"
        rows = self._sql.execute(
            f"""
            SELECT m.attempt, said.value
            FROM members m CROSS JOIN json_each('["failure", "ok"]') said
            WHERE m.snapshot = :snapshot AND m.reply NOT NULL {few if self._few(snapshot) else ""}
            AND NOT EXISTS (SELECT 1 FROM verdicts own WHERE {answers("own")})
            AND EXISTS (
                SELECT 1 FROM labels l
                CROSS JOIN verdicts v ON v.attempt = l.attempt AND v.question IS l.question
                WHERE l.transcript = m.transcript AND l.label = said.value
                    AND l.question IS m.question AND v.label = l.label
            )
            """,
            {"snapshot": snapshot},
        )
        said: dict[str, list[Verdict]] = {}
        for attempt, label in rows:
            said.setdefault(attempt, []).append(Verdict(label))
        return {attempt: consensus(verdicts) for attempt, verdicts in said.items()}

    def all(self, snapshot: int) -> dict[str, list[Label]]:
        """Each reviewer's standing label on each attempt, and any final ones, oldest first."""
        tables = self._with_members("current_labels", snapshot)
        query = f"SELECT l.* FROM {tables} WHERE {answers('l')} ORDER BY l.id"
        labels: dict[str, list[Label]] = {}
        for row in self._sql.execute(query, {"snapshot": snapshot}):
            labels.setdefault(row["attempt"], []).append(Label(**row))
        return labels

    def question(self, attempt_id: str, snapshot: int | None = None) -> str | None:
        found: str | None = self._sql.value(
            """
            SELECT m.question FROM members m CROSS JOIN snapshots s ON s.id = m.snapshot
            CROSS JOIN runs r ON r.id = s.run WHERE m.attempt = ?
            ORDER BY s.id IS ? DESC, s.id = r.snapshot DESC, r.imported_at DESC, s.id DESC
            """,
            [attempt_id, snapshot],
        )
        return found

    def verdict(self, attempt_id: str, snapshot: int | None = None) -> Verdict | None:
        return self.counts_as(attempt_id, self.question(attempt_id, snapshot))

    def counts_as(self, attempt_id: str, question: str | None) -> Verdict | None:
        query = "SELECT label FROM verdicts WHERE attempt = ? AND question IS ?"
        label = self._sql.value(query, [attempt_id, question])
        return None if label is None else Verdict(label)

    def on(self, attempt_id: str, snapshot: int | None = None) -> list[Label]:
        query = "SELECT * FROM current_labels WHERE attempt = ? AND question IS ? ORDER BY id"
        rows = self._sql.execute(query, [attempt_id, self.question(attempt_id, snapshot)])
        return [Label(**row) for row in rows]

    def on_transcript(self, transcript: str) -> list[Label]:
        """Labels on any attempt with this transcript digest, newest first."""
        query = "SELECT * FROM current_labels WHERE transcript = ? ORDER BY id DESC"
        return [Label(**row) for row in self._sql.execute(query, [transcript])]

    def note(self, attempt_id: str, reviewer: str) -> str:
        return next((each.note for each in self.notes(attempt_id) if each.reviewer == reviewer), "")

    def notes(self, attempt_id: str) -> list[Note]:
        """Each reviewer's, whether or not they gave a label."""
        query = "SELECT * FROM current_notes WHERE attempt = ? AND note != '' ORDER BY id"
        return [Note(**row) for row in self._sql.execute(query, [attempt_id])]

    def skipped(self, viewer: str | None = None) -> set[str]:
        """Attempts that anyone, or this reviewer, moved past. They may have been labelled since."""
        query = """
            SELECT skips.attempt FROM skips JOIN standing_actions a ON a.id = skips.action
            WHERE :viewer IS NULL OR a.reviewer = :viewer
        """
        return set(self._sql.column(query, {"viewer": viewer}))

    def add(self, action: int, label: Label, transcript: str) -> None:
        row = label.model_dump(mode="json", exclude={"note"})
        self._append("labels", action=action, transcript=transcript, **row)
        if label.note is not None:
            self.add_note(action, label.attempt, label.reviewer, label.note)

    def add_note(self, action: int, attempt_id: str, reviewer: str, note: str) -> None:
        self._append("notes", action=action, attempt=attempt_id, reviewer=reviewer, note=note)

    def add_skip(self, action: int, attempt_id: str) -> None:
        self._append("skips", action=action, attempt=attempt_id)

    def follow(self, before: int, after: int, moves: Mapping[str, str]) -> None:
        """Let what reviewers said follow attempts whose ids or questions an import has corrected.

        `moves` maps ids in `before` to those in `after`. Each copy belongs to its original's
        action, and so is undone with it.
        """
        parameters = {"before": before, "after": after, "moves": json.dumps(dict(moves))}
        self._sql.temporary("moves", "(old, old_question, reply, attempt, question, transcript)")
        self._sql.execute(
            """
            INSERT INTO temp.moves
            SELECT o.attempt, o.question, iif(o.reply = n.reply, o.reply, NULL),
                n.attempt, n.question, n.transcript
            FROM json_each(:moves) j
            CROSS JOIN members o ON o.snapshot = :before AND o.attempt = j.key
            CROSS JOIN members n ON n.snapshot = :after AND n.attempt = j.value
            """,
            parameters,
        )
        self._sql.execute("""
            INSERT OR REPLACE INTO corrections SELECT old, old_question, attempt, question
            FROM temp.moves WHERE old != attempt OR old_question IS NOT question
        """)
        for table in _EVENTS_ON_ATTEMPTS:
            self._copy(table, "e.attempt = v.old", "attempt")
        self._copy("rulings", "e.reply = v.reply", "reply")

    def adopt(self, snapshot: int) -> None:
        """Give a question to the labels whose run had been removed when the store was upgraded."""
        self._sql.execute(
            f"""
            UPDATE labels SET question = (
                SELECT question FROM members WHERE snapshot = :snapshot AND attempt = labels.attempt
            )
            WHERE question = 'unknown' AND {in_snapshot("labels.attempt")}
            """,
            {"snapshot": snapshot},
        )

    def _copy(self, table: str, moved: str, subject: str) -> None:
        """Copy each event `e` along its move `v`, unless the new subject has events already."""
        names = self._sql.column("SELECT name FROM pragma_table_info(?) WHERE NOT pk", [table])
        new = {subject, "question", "transcript"}
        values = ", ".join(f"{'v' if name in new else 'e'}.{name}" for name in names)
        asked = "question" in names
        self._sql.execute(f"""
            INSERT INTO {table} ({", ".join(names)})
            SELECT {values} FROM temp.moves v JOIN {table} e ON {moved}
            WHERE {"e.question IS v.old_question" if asked else "true"} AND NOT EXISTS (
                SELECT 1 FROM {table} t WHERE t.{subject} = v.{subject}
                AND {"t.question IS v.question" if asked else "true"}
            )
            GROUP BY e.id, v.{subject}, v.question ORDER BY e.id
        """)

    def _with_members(self, table: str, snapshot: int) -> str:
        """SQL for `table` as `l` and the members of `:snapshot` as `m`, the smaller one first."""
        tables = [f"{table} l", "members m"]
        first, second = tables if self._few(snapshot) else reversed(tables)
        return f"{first} CROSS JOIN {second} ON m.snapshot = :snapshot"

    def _few(self, snapshot: int) -> bool:
        """Whether the store has fewer labels than the snapshot has attempts."""
        attempts = self._sql.value(
            "SELECT total(size) FROM cell_sizes WHERE snapshot = ?", [snapshot]
        )
        return bool(self._sql.value("SELECT coalesce(max(id), 0) FROM labels") < attempts)
