"""Writing and removing snapshots.

A snapshot is written in many short transactions, so that reviewers can label meanwhile, and is
then published in one. Until that moment it belongs to no run, and a failure or a kill leaves only
rows that nobody can see, which the next writer sweeps away.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import NamedTuple

from adjudicate.errors import StoreError
from adjudicate.model import Attempt, Cause, Drift, Outcome, Run
from adjudicate.store.attempts import Attempts
from adjudicate.store.connection import Queries
from adjudicate.store.population import Population

_BYTES_PER_STEP = 2_000_000
_ROWS_PER_STEP = 2_000


class Staged(NamedTuple):
    snapshot: int
    repeats: int
    """How many attempts came twice, and are counted once."""


class Snapshots(Queries):
    @contextmanager
    def writing(self) -> Iterator[None]:
        """Wait to be the only writer of snapshots. Whatever is left unpublished is removed."""
        from filelock import FileLock

        lock = FileLock(f"{self._sql.path.resolve()}-lock")
        try:
            lock.acquire()
        except OSError as error:
            raise StoreError(self._sql.path, f"cannot be written: {error.strerror}.") from error
        try:
            self._sweep()
            yield
        finally:
            # A disk too full to tidy up on must not hide the error that says so.
            with suppress(StoreError):
                self._sweep()
            lock.release()

    def stage(self, attempts: Iterable[Attempt]) -> Staged:
        """Write an unpublished snapshot. Call within `writing`."""
        snapshot = self._begin()
        population = Population(self._sql, snapshot)
        content = 0  # A sum of hashes, since two copies of a run may list it in different orders.
        first_row = (self._sql.value("SELECT max(row) FROM attempts") or 0) + 1
        insert = f"INSERT INTO attempts VALUES (?, {snapshot}, ?, CAST(? AS TEXT))"
        with self._sql.checkpoints_aside() as checkpoint:
            for rows in _steps(attempts, first_row, population):
                content += sum(int.from_bytes(sha256(body).digest()) for _, _, body in rows)
                with self._sql.bulk_step():
                    self._sql.sqlite.executemany(insert, rows)
                    population.flush()
                checkpoint()
        self._describe(snapshot, imported_as=snapshot, digest=f"{content:x}")
        return Staged(snapshot, population.write())

    def stage_decided_by(self, run_id: int, imported: int, grader: str) -> int:
        """Write an unpublished snapshot in which a regrade decides. Call within `writing`."""
        snapshot = self._begin()
        population = Population(self._sql, snapshot)
        graded = self._sql.value(
            "SELECT id FROM graders WHERE run = ? AND name = ?", [run_id, grader]
        )
        last_row = 0
        while page := Attempts(self._sql).page(imported, last_row, _ROWS_PER_STEP):
            for last_row, attempt in page:
                attempt.grades = Attempts(self._sql).regrade(graded, attempt.id, deciding=True)
                grade = next(iter(attempt.grades), None)
                attempt.outcome = (grade and grade.verdict) or Outcome.NOT_MEASURED
                attempt.cause = grade.cause if grade else Cause.NEVER_GRADED
                population.add(attempt, last_row)
            with self._sql.bulk_step():
                population.flush()
        self._describe(snapshot, imported_as=imported, decided_by=grader)
        population.write()
        return snapshot

    def imported(self, run: Run) -> int:
        """The run's snapshot in which the harness's own grades decide."""
        query = "SELECT imported_as FROM snapshots WHERE id = ?"
        return int(self._sql.value(query, [run.snapshot]))

    def decided_by(self, snapshot: int) -> str | None:
        grader = self._sql.value("SELECT decided_by FROM snapshots WHERE id = ?", [snapshot])
        return None if grader is None else str(grader)

    def same_content(self, one: int, other: int) -> bool:
        query = "SELECT count(DISTINCT digest) FROM snapshots WHERE id IN (?, ?)"
        return bool(self._sql.value(query, [one, other]) == 1)

    def holds(self, snapshot: int, other: int) -> bool:
        """Whether every attempt of `other` is in `snapshot`."""
        missing = self._sql.value(
            """
            SELECT 1 FROM members o WHERE o.snapshot = ?
            AND NOT EXISTS (SELECT 1 FROM members WHERE snapshot = ? AND attempt = o.attempt)
            """,
            [other, snapshot],
        )
        return missing is None

    def drift(self, before: int, after: int) -> Drift:
        if before == after:
            return Drift()
        shared, changed = self._sql.execute(
            """
            SELECT count(*), total(was.outcome != new.outcome) FROM members b
            CROSS JOIN members a ON a.snapshot = ? AND a.attempt = b.attempt
            JOIN cells was ON was.id = b.cell JOIN cells new ON new.id = a.cell
            WHERE b.snapshot = ?
            """,
            [after, before],
        ).fetchone()
        return Drift(
            arrived=self.size(after) - shared, changed=changed, gone=self.size(before) - shared
        )

    def size(self, snapshot: int) -> int:
        return int(self._sql.value("SELECT total(size) FROM cells WHERE snapshot = ?", [snapshot]))

    @contextmanager
    def publishing(self, run_id: int, snapshot: int) -> Iterator[None]:
        """Make a snapshot the run's own, in one transaction with whatever the caller adds."""
        older = self._sql.column("SELECT id FROM snapshots WHERE run = ?", [run_id])
        drifts = {each: self.drift(each, snapshot) for each in older}
        with self._sql.transaction():
            self._sql.execute("UPDATE runs SET snapshot = ? WHERE id = ?", [snapshot, run_id])
            for each, drift in drifts.items():
                update = "UPDATE samples SET drift = ? WHERE snapshot = ?"
                self._sql.execute(update, [drift.model_dump_json(), each])
                # One that holds attempts which have since gone stays: labels may name them.
                if not drift.gone:
                    self._sql.execute("UPDATE snapshots SET run = NULL WHERE id = ?", [each])
            self._sql.execute(
                """
                WITH used AS (SELECT :new AS id UNION SELECT snapshot FROM samples WHERE run = :run
                    UNION SELECT id FROM snapshots WHERE run = :run)
                UPDATE snapshots SET run = :run
                WHERE id IN used OR id IN (SELECT imported_as FROM snapshots WHERE id IN used)
                """,
                {"new": snapshot, "run": run_id},
            )
            yield

    def remove_run(self, run_id: int) -> None:
        """Labels, notes and merges stay, and apply again if the same attempts come back."""
        with self.writing(), self._sql.transaction():
            self._sql.db.table("runs").delete(run_id)

    def _begin(self) -> int:
        with self._sql.transaction():
            return self._sql.insert("snapshots", run=None)

    def _describe(self, snapshot: int, **columns: int | str) -> None:
        with self._sql.transaction():
            self._sql.db.table("snapshots").update(snapshot, columns)

    def _sweep(self) -> None:
        for snapshot in self._sql.column("SELECT id FROM snapshots WHERE run IS NULL"):
            for table, key in (("members", "attempt"), ("attempts", "row"), ("cells", "id")):
                self._delete_rows(table, key, snapshot)
            with self._sql.transaction():
                self._sql.db.table("snapshots").delete(snapshot)

    def _delete_rows(self, table: str, key: str, snapshot: int) -> None:
        some = f"SELECT {key} FROM {table} WHERE snapshot = :id LIMIT {_ROWS_PER_STEP}"
        delete = f"DELETE FROM {table} WHERE snapshot = :id AND {key} IN ({some})"
        deleted = _ROWS_PER_STEP
        while deleted == _ROWS_PER_STEP:
            with self._sql.bulk_step():
                deleted = self._sql.execute(delete, {"id": snapshot}).rowcount


def _steps(
    attempts: Iterable[Attempt], first_row: int, population: Population
) -> Iterator[list[tuple[int, str, bytes]]]:
    """Rows for the attempts table, a short transaction's worth at a time."""
    rows, size = [], 0
    for row, attempt in enumerate(attempts, first_row):
        body = attempt.__pydantic_serializer__.to_json(attempt, exclude_defaults=True)
        population.add(attempt, row)
        rows.append((row, attempt.id, body))
        size += len(body)
        if size >= _BYTES_PER_STEP:
            yield rows
            rows, size = [], 0
    yield rows
