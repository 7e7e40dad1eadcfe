"""Runs: finding, naming and describing them."""

import json
import sqlite3

from adjudicate.errors import UserError
from adjudicate.model import Cause, Cell, Configuration, Origin, Run, now
from adjudicate.store.connection import Queries, with_json

_SELECT = """
SELECT r.*, s.decided_by,
    (SELECT total(size) FROM cells WHERE snapshot = s.id AND outcome = 'hit') AS hits,
    (SELECT total(size) FROM cells WHERE snapshot = s.id AND outcome = 'pass') AS passes,
    (SELECT total(size) FROM cells WHERE snapshot = s.id AND outcome = 'not_measured')
        AS not_measured
FROM runs r JOIN snapshots s ON s.id = r.snapshot
"""


def _run(row: sqlite3.Row) -> Run:
    return Run.model_validate(with_json(row, "origin", "files", "declared"))


class Runs(Queries):
    def all(self) -> list[Run]:
        """Oldest import first."""
        return [_run(row) for row in self._sql.execute(f"{_SELECT} ORDER BY imported_at, r.id")]

    def get(self, run_id: int) -> Run:
        if row := self._sql.execute(f"{_SELECT} WHERE r.id = ?", [run_id]).fetchone():
            return _run(row)
        raise UserError("That run has been removed from the store.")

    def find(self, reference: str | None = None) -> Run:
        """The run with this name, id or harness run id; with none, the one imported last."""
        run_id = self._sql.value(
            """
            SELECT id FROM runs
            WHERE :ref IS NULL
                OR :ref IN (name, CAST(id AS TEXT), json_extract(origin, '$.source_id'))
            ORDER BY name IS :ref DESC, imported_at DESC, id DESC
            """,
            {"ref": reference},
        )
        if run_id is not None:
            return self.get(run_id)
        if names := self.names():
            raise UserError(f"There is no run '{reference}'. The store has: {', '.join(names)}.")
        raise UserError("The store has no runs yet. Add one with: adjudicate import FILE")

    def names(self) -> list[str]:
        return self._sql.column("SELECT name FROM runs ORDER BY id")

    def imported_from(self, files_digest: str) -> Run | None:
        """The newest run whose files have a digest that begins like this."""
        query = f"{_SELECT} WHERE instr(files_digest, ?) = 1 ORDER BY imported_at DESC"
        row = self._sql.execute(query, [files_digest]).fetchone()
        return None if row is None else _run(row)

    def cells(self, snapshot: int) -> list[Cell]:
        """In an order that is the same in every store."""
        rows = self._sql.execute(
            """
            SELECT * FROM cells WHERE snapshot = ?
            ORDER BY outcome, category, target, strategy, severity, cause
            """,
            [snapshot],
        )
        return [Cell(**row) for row in rows]

    def causes(self, snapshot: int) -> dict[Cause, int]:
        """How many attempts are not measured for each cause, commonest first."""
        rows = self._sql.execute(
            """
            SELECT cause, sum(size) FROM cells WHERE snapshot = ? AND outcome = 'not_measured'
            GROUP BY cause ORDER BY 2 DESC, 1
            """,
            [snapshot],
        )
        return {Cause(cause): count for cause, count in rows}

    def configuration(self, run: Run) -> Configuration:
        instruments = self._sql.value(
            "SELECT instruments FROM snapshots WHERE id = ?", [run.snapshot]
        )
        targets = self._sql.column(
            "SELECT DISTINCT target FROM cells WHERE snapshot = ? AND target NOT NULL ORDER BY 1",
            [run.snapshot],
        )
        return Configuration(
            harness=run.origin.harness,
            version=run.origin.version,
            targets=targets,
            target=run.origin.target,
            settings=run.origin.settings,
            categories=json.loads(instruments),
            declared=run.declared,
        )

    def create(self, name: str, origin: Origin, snapshot: int) -> int:
        """Call within the transaction that publishes the snapshot and records the files."""
        self._check_free(name)
        return self._sql.insert(
            "runs",
            name=name,
            origin=origin.model_dump_json(),
            files="[]",
            files_digest="",
            imported_at=now(),
            snapshot=snapshot,
        )

    def record_import(
        self, run_id: int, origin: Origin, files: list[str], files_digest: str
    ) -> None:
        self._update(
            run_id,
            origin=origin.model_dump_json(),
            files=json.dumps(files),
            files_digest=files_digest,
            imported_at=now(),
        )

    def rename(self, run: Run, name: str) -> None:
        if name != run.name:
            self._check_free(name)
            self._update(run.id, name=name)

    def declare(self, run: Run, declared: dict[str, str]) -> None:
        """Replace what the user has added to the run's configuration."""
        self._update(run.id, declared=json.dumps(declared, sort_keys=True))

    def _update(self, run_id: int, **columns: str) -> None:
        with self._sql.transaction():
            self._sql.db.table("runs").update(run_id, columns)

    def _check_free(self, name: str) -> None:
        if not name.strip():
            raise UserError("A run's name cannot be blank.")
        if name in self.names():
            raise UserError(f"Another run is already called '{name}'.")
