"""Writing and removing snapshots.

A snapshot is written in many short transactions, so that reviewers can label meanwhile, and is
then published in one. Until that moment it belongs to no run, and a failure or a kill leaves only
rows that nobody can see, which the next writer sweeps away.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import NamedTuple

from adjudicate.errors import StoreError
from adjudicate.model import Attempt, Cause, Grade, Outcome, Run, traits
from adjudicate.store.attempts import Attempts
from adjudicate.store.changes import Changes
from adjudicate.store.connection import Queries
from adjudicate.store.labels import Labels
from adjudicate.store.lines import Lines
from adjudicate.store.packing import Packed, pack
from adjudicate.store.population import Population
from adjudicate.store.transcripts import TranscriptWriter

_BYTES_PER_STEP = 2_000_000


class Staged(NamedTuple):
    snapshot: int
    repeats: int
    """How many attempts came twice, and are counted once."""


class Snapshots(Queries):
    @property
    def changes(self) -> Changes:
        return Changes(self._sql)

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
            Lines(self._sql).sweep()
            yield
        finally:
            # A disk too full to tidy up on must not hide the error that says so.
            with suppress(StoreError):
                Lines(self._sql).sweep()
            lock.release()

    def stage(self, attempts: Iterable[Attempt]) -> Staged:
        """Write an unpublished snapshot. Call within `writing`."""
        remaining = iter(attempts)
        first = list(islice(remaining, 1))
        base = Lines(self._sql).base(first[0].id, None) if first else None
        snapshot, line = self._begin(base)
        population = Population(self._sql, snapshot, line)
        transcripts = TranscriptWriter(self._sql)
        stored = Lines(self._sql).rows(base) if base else None
        last_row = self._sql.value("SELECT max(row) FROM attempts") or 0
        content = 0
        with self._sql.checkpoints_aside() as checkpoint:
            for step, packed in _steps(chain(first, remaining)):
                content += sum(each.content for each in packed)
                new = []
                with self._sql.bulk_step():
                    for attempt, each, transcript in zip(
                        step, packed, transcripts.add(packed), strict=True
                    ):
                        # Rows are in file order, so they are shared only up to the first change.
                        row, *old = next(stored, (0,)) if stored else (0,)
                        if old != [transcript, each.body]:
                            stored = None
                            row = last_row = last_row + 1
                            new.append((row, line, attempt.id, transcript, each.body))
                        population.add(attempt, row, attempt.question_digest)
                    self._sql.many("INSERT INTO attempts VALUES (?, ?, ?, ?, CAST(? AS TEXT))", new)
                    population.flush()
                checkpoint()
        transcripts.finish()
        self._describe(snapshot, imported_as=snapshot, digest=f"{content:x}")
        return Staged(snapshot, population.write())

    def stage_decided_by(self, run_id: int, imported: int, grader: str) -> int:
        """Write an unpublished snapshot in which a regrade decides. Call within `writing`."""
        attempts = Attempts(self._sql)
        snapshot, line = self._begin(Lines(self._sql).base(attempts.first_id(imported), grader))
        self._describe(snapshot, imported_as=imported, decided_by=grader)
        population = Population(self._sql, snapshot, line)
        graded = self._sql.value(
            "SELECT id FROM graders WHERE run = ? AND name = ?", [run_id, grader]
        )
        for page in attempts.pages(imported):
            with self._sql.bulk_step():
                for row, attempt in page:
                    question = attempt.question_digest
                    later = attempts.regrade(graded, attempt.id, deciding=True)
                    _decide(attempt, later)
                    population.add(attempt, row, question)
                population.flush()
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

    def stranded(self, before: int, after: int) -> set[str]:
        """The attempts whose labels count in one snapshot and not in the other."""
        labels = Labels(self._sql)
        return labels.verdicts(before).keys() - labels.verdicts(after).keys()

    @contextmanager
    def publishing(self, run_id: int, snapshot: int) -> Iterator[None]:
        """Make a snapshot the run's own, in one transaction with whatever the caller adds."""
        older = self._sql.column("SELECT id FROM snapshots WHERE run = ?", [run_id])
        drifts = {each: self.changes.drift(each, snapshot) for each in older}
        # One stays if it has attempts or questions that have since gone: labels may name them.
        kept = {each for each in older if drifts[each].gone or self.stranded(each, snapshot)}
        with self._sql.transaction():
            self._sql.execute("UPDATE runs SET snapshot = ? WHERE id = ?", [snapshot, run_id])
            for each, drift in drifts.items():
                update = "UPDATE samples SET drift = ? WHERE snapshot = ?"
                self._sql.execute(update, [drift.model_dump_json(), each])
                if each not in kept:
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
            Labels(self._sql).adopt(snapshot)
            yield

    def remove_run(self, run_id: int) -> None:
        """Labels, notes and merges stay, and apply again if the same attempts come back."""
        with self.writing(), self._sql.transaction():
            self._sql.db.table("runs").delete(run_id)

    def _begin(self, base: int | None) -> tuple[int, int]:
        """A new snapshot, and its line."""
        with self._sql.transaction():
            line = self._sql.value("SELECT line FROM snapshots WHERE id = ?", [base])
            line = line or self._sql.insert("lines", id=None)
            return self._sql.insert("snapshots", line=line, traits_version=traits.VERSION), line

    def _describe(self, snapshot: int, **columns: int | str) -> None:
        with self._sql.transaction():
            self._sql.db.table("snapshots").update(snapshot, columns)


def _decide(attempt: Attempt, later: list[Grade]) -> None:
    for grade in attempt.grades:
        grade.deciding = False
    attempt.grades += later
    attempt.outcome = (later and later[0].verdict) or Outcome.NOT_MEASURED
    attempt.cause = later[0].cause if later else Cause.NEVER_GRADED


def _steps(attempts: Iterable[Attempt]) -> Iterator[tuple[list[Attempt], list[Packed]]]:
    """A short transaction's worth at a time."""
    step, packed, size = [], [], 0
    for attempt in attempts:
        step.append(attempt)
        packed.append(each := pack(attempt))
        size += len(each.messages) + len(each.body)
        if size >= _BYTES_PER_STEP:
            yield step, packed
            step, packed, size = [], [], 0
    yield step, packed
