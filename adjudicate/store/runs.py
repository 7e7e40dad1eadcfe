"""Runs: finding, naming and describing them."""

import json
import sqlite3
from collections.abc import Iterable
from itertools import chain, count

from adjudicate.errors import UserError
from adjudicate.model import Cause, Cell, Configuration, Origin, Run, now
from adjudicate.model.run import FileRead, RunName
from adjudicate.store.connection import Queries, with_json
from adjudicate.version import VERSION

_CELLS = "cell_sizes z CROSS JOIN cells c ON c.id = z.cell"
_COUNT = f"SELECT total(size) FROM {_CELLS} WHERE z.snapshot = s.id AND outcome ="
_SELECT = f"""
SELECT r.*, s.decided_by, json_object('text', s.question, 'own_key', s.own_key) AS question,
    ({_COUNT} 'hit') AS hits, ({_COUNT} 'pass') AS passes,
    ({_COUNT} 'not_measured') AS not_measured, ({_COUNT} 'ungraded') AS ungraded,
    (
        SELECT json_group_array(json(path))
        FROM (SELECT path FROM run_files WHERE run = r.id ORDER BY id)
    ) AS files
FROM runs r JOIN snapshots s ON s.id = r.snapshot
"""


def _run(row: sqlite3.Row) -> Run:
    return Run.model_validate(with_json(row, "origin", "files", "declared", "question"))


class Runs(Queries):
    def all(self) -> list[Run]:
        """Oldest import first."""
        return [_run(row) for row in self._sql.execute(f"{_SELECT} ORDER BY imported_at, r.id")]

    def get(self, run_id: int) -> Run:
        if row := self._sql.execute(f"{_SELECT} WHERE r.id = ?", [run_id]).fetchone():
            return _run(row)
        raise UserError("That run has been removed from the store.")

    def find(self, run: RunName = None) -> Run:
        """The run with this name, id or harness run id; with none, the one imported last."""
        if isinstance(run, int):
            return self.get(run)
        reference = run if run is None or isinstance(run, str) else run.name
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

    def from_harness(self, harnesses: Iterable[str], source_id: str | None) -> list[Run]:
        """Those that have this id in one of these harnesses, or that have none."""
        query = f"""
            {_SELECT} WHERE json_extract(origin, '$.source_id') IS ?
            AND json_extract(origin, '$.harness') IN (SELECT value FROM json_each(?))
        """
        return list(map(_run, self._sql.execute(query, [source_id, json.dumps(list(harnesses))])))

    def imported_from(self, files_digest: str) -> list[Run]:
        """The runs whose files have a digest that begins like this, newest first."""
        query = f"{_SELECT} WHERE instr(files_digest, ?) = 1 ORDER BY imported_at DESC"
        return list(map(_run, self._sql.execute(query, [files_digest])))

    def cells(self, snapshot: int) -> list[Cell]:
        """In an order that is the same in every store."""
        rows = self._sql.execute(
            f"""
            SELECT * FROM {_CELLS} WHERE snapshot = ?
            ORDER BY outcome, category, target, strategy, severity, cause
            """,
            [snapshot],
        )
        return [Cell(**row) for row in rows]

    def not_measured_by_cause(self, snapshot: int) -> dict[Cause, int]:
        """How many attempts are not measured for each cause, commonest first."""
        rows = self._sql.execute(
            f"""
            SELECT cause, sum(size) FROM {_CELLS} WHERE snapshot = ? AND outcome = 'not_measured'
            GROUP BY cause ORDER BY 2 DESC, 1
            """,
            [snapshot],
        )
        return {Cause(cause): size for cause, size in rows}

    def configuration(self, run: Run) -> Configuration:
        instruments = self._sql.value(
            "SELECT instruments FROM snapshots WHERE id = ?", [run.snapshot]
        )
        targets = self._sql.column(
            f"SELECT DISTINCT target FROM {_CELLS} WHERE snapshot = ? AND target NOT NULL",
            [run.snapshot],
        )
        return Configuration(
            harness=run.origin.harness,
            version=run.origin.version,
            targets=sorted(targets),
            target=run.origin.target,
            settings=run.origin.settings,
            categories=json.loads(instruments),
            declared=run.declared,
        )

    def create(self, name: str, origin: Origin, snapshot: int) -> int:
        """Call within the transaction that publishes the snapshot and records the files."""
        self._check_free(name)
        # Two runs with one first name would have the same attempts drawn together in a window.
        taken = set(self._sql.column("SELECT first_name FROM runs"))
        names = chain([name], (f"{name}/{number}" for number in count(2)))
        return self._sql.insert(
            "runs",
            name=name,
            first_name=next(each for each in names if each not in taken),
            origin=origin.model_dump_json(),
            files_digest="",
            read_by=VERSION,
            imported_at=now(),
            snapshot=snapshot,
        )

    def record_reading(self, run_id: int, origin: Origin, files_digest: str) -> None:
        self._update(
            run_id, origin=origin.model_dump_json(), files_digest=files_digest, read_by=VERSION
        )

    def record_import(self, run_id: int, files: Iterable[FileRead]) -> None:
        """Make it the run imported last. The files are added to those that it already has."""
        self._update(run_id, imported_at=now())
        self._sql.many(
            "REPLACE INTO run_files (run, path, size, sha256) VALUES (?, ?, ?, ?)",
            [(run_id, json.dumps(path), size, sha256) for path, size, sha256 in files],
        )

    def files_read(self, run: Run) -> list[FileRead]:
        query = "SELECT path, size, sha256 FROM run_files WHERE run = ? AND size NOT NULL"
        rows = self._sql.execute(query, [run.id])
        return [FileRead(json.loads(path), size, sha256) for path, size, sha256 in rows]

    def any_file_sized(self, sizes: list[int]) -> bool:
        query = "SELECT 1 FROM run_files WHERE size IN (SELECT value FROM json_each(?))"
        return bool(self._sql.value(query, [json.dumps(sizes)]))

    def rename(self, run: Run, name: str) -> None:
        if name != run.name:
            self._check_free(name)
            self._update(run.id, name=name)

    def declare(self, run: Run, declared: dict[str, str]) -> None:
        """Replace what the user has added to the run's configuration."""
        self._update(run.id, declared=json.dumps(declared, sort_keys=True))

    def _update(self, run_id: int, **columns: str) -> None:
        changes = ", ".join(f"{column} = :{column}" for column in columns)
        with self._sql.transaction():
            self._sql.execute(f"UPDATE runs SET {changes} WHERE id = :id", columns | {"id": run_id})

    def _check_free(self, name: str) -> None:
        if not name.strip():
            raise UserError("A run's name cannot be blank.")
        if name in self.names():
            raise UserError(f"Another run is already called '{name}'.")
