"""Writing and removing snapshots.

A snapshot is written in many short transactions, so that reviewers can label meanwhile, and is
then published in one. Until that moment it belongs to no run, and a failure or a kill leaves only
rows that nobody can see, which the next writer sweeps away.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from adjudicate.errors import StoreError
from adjudicate.model import Attempt, Cause, Grade, Outcome, Run
from adjudicate.store.attempts import Attempts
from adjudicate.store.changes import Changes
from adjudicate.store.connection import Queries
from adjudicate.store.contents import SnapshotContents
from adjudicate.store.lineages import Lineages
from adjudicate.store.questions import Questions
from adjudicate.store.staging import Staged, in_steps, write

if TYPE_CHECKING:
    from adjudicate.store.staging_aside import SecondProcess

_BYTES_IN_PROCESS = 4_000_000
_STEPS_IN_PROCESS = 3
"""Any more repay the time that a second process takes to start."""


_SET_DRIFT = """
UPDATE samples SET drift = ? WHERE ? = (
    SELECT snapshot FROM populations p WHERE p.sample = samples.id AND p.run = samples.run
    ORDER BY p.id DESC
)
"""


class Snapshots(Queries):
    _waiting: "SecondProcess | None" = None

    @property
    def changes(self) -> Changes:
        return Changes(self._sql)

    @contextmanager
    def writing(self, size: int = 0) -> Iterator[None]:
        """Wait to be the only writer of snapshots. Whatever is left unpublished is removed.

        `size` is that of the files to come. For large ones, a second process starts meanwhile.
        """
        from filelock import FileLock

        lock = FileLock(f"{self._sql.path.resolve()}-lock")
        try:
            lock.acquire()
        except OSError as error:
            raise StoreError(self._sql.path, f"cannot be written: {error.strerror}.") from error
        try:
            Lineages(self._sql).sweep()
            if size > _BYTES_IN_PROCESS:
                self._waiting = self._second_process()
            yield
        finally:
            if self._waiting:
                self._waiting.close()
                self._waiting = None
            # A disk too full to tidy up on must not hide the error that says so.
            with suppress(StoreError):
                Lineages(self._sql).sweep()
            lock.release()

    def stage(
        self, attempts: Iterable[Attempt], indexed: Callable[[float], None] = lambda _: None
    ) -> Staged:
        """Write an unpublished snapshot. Call within `writing`."""
        steps = in_steps(attempts)
        process, self._waiting = self._waiting, None
        first = [] if process else list(islice(steps, _STEPS_IN_PROCESS))
        if 0 < len(first) < _STEPS_IN_PROCESS:
            return write(self._sql, iter(first), indexed)
        return (process or self._second_process()).write(chain(first, steps), indexed)

    def _second_process(self) -> "SecondProcess":
        from adjudicate.store.staging_aside import SecondProcess

        return SecondProcess(self._sql.path)

    def stage_decided_by(self, run_id: int, imported: int, grader: str) -> int:
        """Write an unpublished snapshot in which a regrade decides. Call within `writing`."""
        attempts, lineages = Attempts(self._sql), Lineages(self._sql)
        snapshot, lineage = lineages.begin(lineages.base(attempts.first_id(imported), grader))
        with self._sql.transaction():
            self._sql.execute(
                """
                UPDATE snapshots SET imported_as = ?1, decided_by = ?2,
                    (question, stated_key, own_key) =
                    (SELECT question, stated_key, own_key FROM snapshots WHERE id = ?1)
                WHERE id = ?3
                """,
                [imported, grader, snapshot],
            )
        contents = SnapshotContents(self._sql, snapshot, lineage)
        graded = self._sql.value(
            "SELECT id FROM graders WHERE run = ? AND name = ?", [run_id, grader]
        )
        for page in attempts.pages(imported):
            with self._sql.bulk_step():
                for row, attempt in page:
                    rubric = attempt.question_digest
                    later = attempts.regrade(graded, attempt.id, deciding=True)
                    _decide(attempt, later)
                    contents.add(attempt, row, rubric)
                contents.flush()
        contents.write()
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

    @contextmanager
    def publishing(self, run_id: int, snapshot: int) -> Iterator[None]:
        """Make a snapshot the run's own, in one transaction with whatever the caller adds."""
        older = self._sql.column("SELECT id FROM snapshots WHERE run = ?", [run_id])
        drifts = {each: self.changes.drift(each, snapshot) for each in older}
        # One stays if it has attempts or questions that have since gone: labels may name them.
        kept = {
            each for each in older if drifts[each].gone or self.changes.stranded(each, snapshot)
        }
        with self._sql.transaction():
            self._sql.execute("UPDATE runs SET snapshot = ? WHERE id = ?", [snapshot, run_id])
            for each, drift in drifts.items():
                self._sql.execute(_SET_DRIFT, [drift.model_dump_json(), each])
                if each not in kept:
                    self._sql.execute("UPDATE snapshots SET run = NULL WHERE id = ?", [each])
            self._sql.execute(
                """
                WITH used AS (
                    SELECT :new AS id UNION SELECT snapshot FROM populations WHERE run = :run
                    UNION SELECT id FROM snapshots WHERE run = :run
                )
                UPDATE snapshots SET run = :run
                WHERE id IN used OR id IN (SELECT imported_as FROM snapshots WHERE id IN used)
                """,
                {"new": snapshot, "run": run_id},
            )
            Questions(self._sql).adopt(snapshot)
            yield

    def remove_run(self, run_id: int) -> None:
        """Labels, notes and merges stay, and apply again if the same attempts come back."""
        with self.writing(), self._sql.transaction():
            self._sql.execute(
                """
                REPLACE INTO removed_runs SELECT i.digest, s.question, s.own_key FROM runs r
                JOIN snapshots s ON s.id = r.snapshot JOIN snapshots i ON i.id = s.imported_as
                WHERE r.id = ?
                """,
                [run_id],
            )
            self._sql.db.table("runs").delete(run_id)


def _decide(attempt: Attempt, later: list[Grade]) -> None:
    for grade in attempt.grades:
        grade.deciding = False
    attempt.grades += later
    attempt.outcome = (later and later[0].verdict) or Outcome.NOT_MEASURED
    attempt.cause = later[0].cause if later else Cause.NEVER_GRADED
