"""Samples, and the attempts drawn for them."""

import sqlite3

from adjudicate.model import Run, Sample
from adjudicate.store.connection import Queries, with_json

_JSON_COLUMNS = ("design", "plans", "tiers", "drift")


class Samples(Queries):
    def all(self, run: Run) -> list[Sample]:
        """Oldest first, whichever grade decided."""
        rows = self._sql.execute("SELECT * FROM samples WHERE run = ? ORDER BY number", [run.id])
        return [self._sample(row) for row in rows.fetchall()]

    def count(self, run: Run) -> int:
        return int(self._sql.value("SELECT count(*) FROM samples WHERE run = ?", [run.id]))

    def seeds(self, run: Run) -> set[int]:
        return set(self._sql.column("SELECT seed FROM samples WHERE run = ?", [run.id]))

    def get(self, sample_id: int) -> Sample:
        query = "SELECT * FROM samples WHERE id = ?"
        return self._sample(self._sql.execute(query, [sample_id]).fetchone())

    def current(self, run: Run) -> Sample | None:
        """The newest sample drawn on the grade that now decides."""
        row = self._sql.execute(
            """
            SELECT samples.* FROM samples JOIN snapshots s ON s.id = samples.snapshot
            WHERE samples.run = ? AND s.decided_by IS ? ORDER BY number DESC
            """,
            [run.id, run.decided_by],
        ).fetchone()
        return None if row is None else self._sample(row)

    def add(self, sample: Sample) -> Sample:
        """Store a new sample. Its `id` and `number` are given here."""
        with self._sql.transaction():
            row = sample.model_dump(mode="json", exclude={"id", "draws"})
            earlier = self._sql.value("SELECT count(*) FROM samples WHERE run = ?", [sample.run])
            sample_id = self._sql.insert("samples", **row | {"number": earlier + 1})
            self._append_draws(sample_id, sample)
        return self.get(sample_id)

    def extend(self, sample: Sample) -> Sample:
        """Store a top-up: the sample's plans, and its draws beyond those already stored."""
        with self._sql.transaction():
            plans = sample.model_dump(mode="json", include={"plans"})
            self._sql.db.table("samples").update(sample.id, plans)
            self._append_draws(sample.id, sample)
        return self.get(sample.id)

    def _append_draws(self, sample_id: int, sample: Sample) -> None:
        stored = self._sql.value("SELECT count(*) FROM draws WHERE sample = ?", [sample_id])
        self._sql.db.table("draws").insert_all(
            {"sample": sample_id, "position": position, **draw.model_dump(mode="json")}
            for position, draw in enumerate(sample.draws[stored:], stored)
        )

    def _sample(self, row: sqlite3.Row) -> Sample:
        draws = self._sql.execute(
            "SELECT * FROM draws WHERE sample = ? ORDER BY position", [row["id"]]
        )
        return Sample(**with_json(row, *_JSON_COLUMNS), draws=[dict(draw) for draw in draws])
