"""Reading attempts, each with its outcome in a snapshot and any later grades."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pydantic import ValidationError

from adjudicate.errors import StoreError, UserError
from adjudicate.model import Attempt, Cause, Cell, Grade, Outcome, Run
from adjudicate.store.connection import Parameters, Queries

_SHORTEST_PREFIX = 4
_COLUMNS = "SELECT a.body, c.outcome, c.cause"
_BY_MEMBER = f"""
{_COLUMNS} FROM members m JOIN attempts a ON a.row = m.row JOIN cells c ON c.id = m.cell
WHERE m.snapshot = :snapshot
"""
_IN_FILE_ORDER = f"""
{_COLUMNS} FROM attempts a
CROSS JOIN members m ON m.snapshot = :snapshot AND m.attempt = a.id AND m.row = a.row
CROSS JOIN cells c ON c.id = m.cell
WHERE a.snapshot = (SELECT imported_as FROM snapshots WHERE id = :snapshot)
"""


class Place(NamedTuple):
    """Where an attempt is. The snapshot is its run's own, unless it has since left the run."""

    run: int
    snapshot: int
    attempt: str


class Attempts(Queries):
    def get(self, snapshot: int, attempt_id: str) -> Attempt:
        found = self._load(snapshot, f"{_BY_MEMBER} AND m.attempt = :id", id=attempt_id)
        for attempt in found:
            return attempt
        raise UserError(f"The attempt {attempt_id} is no longer in the store.")

    def each(self, snapshot: int, outcome: Outcome | None = None) -> Iterator[Attempt]:
        """Stream a snapshot's attempts in file order."""
        if outcome is None:
            return self._load(snapshot, f"{_IN_FILE_ORDER} ORDER BY a.row")
        query = f"{_IN_FILE_ORDER} AND c.outcome = :outcome ORDER BY a.row"
        return self._load(snapshot, query, outcome=outcome)

    def many(self, snapshot: int, ids: Iterable[str]) -> Iterator[Attempt]:
        """Stream those of `ids` that are in the snapshot, in the order given."""
        query = f"""
            {_COLUMNS} FROM json_each(:ids) wanted
            CROSS JOIN members m ON m.snapshot = :snapshot AND m.attempt = wanted.value
            CROSS JOIN attempts a ON a.row = m.row CROSS JOIN cells c ON c.id = m.cell
        """
        return self._load(snapshot, query, ids=json.dumps(list(ids)))

    def page(self, snapshot: int, after_row: int, limit: int) -> list[tuple[int, Attempt]]:
        """Attempts as imported, with their rows, for a caller that writes between pages."""
        rows = self._sql.execute(
            "SELECT row, body FROM attempts WHERE snapshot = ? AND row > ? ORDER BY row LIMIT ?",
            [snapshot, after_row, limit],
        )
        return [(row, self._parse(body)) for row, body in rows]

    def cell_of(self, snapshot: int, ids: Iterable[str]) -> dict[str, int]:
        """The cell of each of `ids` that is in the snapshot."""
        rows = self._sql.execute(
            """
            SELECT attempt, cell FROM members
            WHERE snapshot = ? AND attempt IN (SELECT value FROM json_each(?))
            """,
            [snapshot, json.dumps(list(ids))],
        )
        return dict(rows.fetchall())

    def at_ranks(self, snapshot: int, cell: Cell, ranks: Sequence[int]) -> list[str]:
        """The ids at these places, from 0, among a cell's attempts in order of id."""
        found: dict[int, str] = {}
        last_rank, last_id = -1, ""
        for rank in sorted(set(ranks)):
            last_id = found[rank] = self._sql.value(
                """
                SELECT attempt FROM members INDEXED BY members_by_cell
                WHERE snapshot = ? AND cell = ? AND attempt > ? ORDER BY attempt LIMIT 1 OFFSET ?
                """,
                [snapshot, cell.id, last_id, rank - last_rank - 1],
            )
            last_rank = rank
        return [found[rank] for rank in ranks]

    def first_id(self, snapshot: int) -> str:
        return str(
            self._sql.value("SELECT min(attempt) FROM members WHERE snapshot = ?", [snapshot])
        )

    def trials(self, run: Run, payload: str) -> list[str]:
        """The ids of a payload's trials, in file order."""
        return self._sql.column(
            "SELECT attempt FROM members WHERE snapshot = ? AND payload = ? ORDER BY row",
            [run.snapshot, payload],
        )

    def locate(self, reference: str) -> Place:
        """Find an attempt by its id, the start of its id, or the id that its file gave it."""
        places = self._places("m.attempt = ?", [reference])
        if not places:
            # Both, since a file's own id can look like the start of one of ours.
            places = self.with_source_ids([reference]).get(reference, [])
            if len(reference) >= _SHORTEST_PREFIX:
                places += self._places("m.attempt BETWEEN ?1 AND ?1 || 'g'", [reference.lower()])
        if not places:
            raise UserError(f"There is no attempt '{reference}'. `adjudicate queue` lists ids.")
        if len(ids := sorted({place.attempt for place in places})) > 1:
            some = ", ".join(ids[:5])
            raise UserError(f"'{reference}' could be any of {len(ids):,} attempts: {some}")
        return places[0]

    def place_of(self, attempt_id: str, prefer_run: int | None = None) -> Place | None:
        """Where an attempt is: in the preferred run if it is there, else in the newest."""
        places = self._places("m.attempt = ?", [attempt_id])
        return min(places, key=lambda place: place.run != prefer_run, default=None)

    def with_source_ids(self, source_ids: Iterable[str]) -> dict[str, list[Place]]:
        """The attempts that their files call by these ids. Reads every attempt once."""
        rows = self._sql.execute(
            """
            SELECT json_extract(a.body, '$.source_id') AS source_id, r.id, r.snapshot, a.id
            FROM runs r JOIN snapshots s ON s.id = r.snapshot
            CROSS JOIN attempts a ON a.snapshot = s.imported_as
            WHERE json_extract(a.body, '$.source_id') IN (SELECT value FROM json_each(?))
            ORDER BY r.imported_at DESC
            """,
            [json.dumps(list(source_ids))],
        )
        found: dict[str, list[Place]] = {}
        for source_id, *place in rows:
            found.setdefault(source_id, []).append(Place(*place))
        return found

    def _places(self, condition: str, parameters: Parameters) -> list[Place]:
        rows = self._sql.execute(
            f"""
            SELECT r.id, s.id, m.attempt
            FROM runs r CROSS JOIN snapshots s ON s.run = r.id
            CROSS JOIN members m ON m.snapshot = s.id AND {condition}
            ORDER BY s.id = r.snapshot DESC, r.imported_at DESC, s.id DESC
            """,
            parameters,
        )
        return [Place(*row) for row in rows]

    def _load(self, snapshot: int, query: str, **parameters: str) -> Iterator[Attempt]:
        graders = self._sql.execute(
            """
            SELECT g.id, g.name IS s.decided_by AS decides
            FROM snapshots s JOIN graders g ON g.run = s.run WHERE s.id = ? ORDER BY g.id
            """,
            [snapshot],
        ).fetchall()
        for body, outcome, cause in self._sql.execute(query, {"snapshot": snapshot, **parameters}):
            attempt = self._parse(body)
            for grader, decides in graders:
                if decides:
                    attempt.outcome, attempt.cause = Outcome(outcome), cause and Cause(cause)
                    for grade in attempt.grades:
                        grade.deciding = False
                attempt.grades += self.regrade(grader, attempt.id, deciding=bool(decides))
            yield attempt

    def _parse(self, body: str) -> Attempt:
        try:
            return Attempt.model_validate_json(body)
        except ValidationError as error:
            finding = "the store is damaged: an attempt cannot be read."
            raise StoreError(self._sql.path, finding) from error

    def regrade(self, grader: int, attempt_id: str, *, deciding: bool) -> list[Grade]:
        """A later grader's grade of an attempt, if it gave one."""
        bodies = self._sql.column(
            "SELECT body FROM current_grades WHERE grader = ? AND attempt = ? AND repeat = 0",
            [grader, attempt_id],
        )
        grades = map(Grade.model_validate_json, bodies)
        return [grade.model_copy(update={"deciding": deciding}) for grade in grades]
