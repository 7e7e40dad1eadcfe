"""Working out a snapshot's cells, members and instruments from a stream of attempts."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from adjudicate.model import Attempt, Cause, Instrument, Outcome, digest
from adjudicate.store.connection import Connection

_MEMBERS_PER_STEP = 20_000
_CELL_COLUMNS = ("outcome", "cause", "category", "target", "strategy", "severity")

_Check = tuple[str, str, str | None, float | None, str | None]
"""Category, grader, model, threshold and criterion."""


class Population:
    """Gathers in temporary tables, which take no lock on the store and little memory.

    Members are then written in order of id. That only appends to the store's index, where the
    order of the file would rewrite all of it at every commit.
    """

    def __init__(self, connection: Connection, snapshot: int) -> None:
        self._sql = connection
        self._snapshot = snapshot
        self._first_cell = (connection.value("SELECT max(id) FROM cells") or 0) + 1
        self._cells: dict[tuple[str | None, ...], int] = {}
        self._members: list[tuple[str, int, int, str]] = []
        self._checks: set[_Check] = set()
        self._graders: defaultdict[str, set[str]] = defaultdict(set)
        self._thresholds: defaultdict[str, set[str]] = defaultdict(set)
        self._added = 0
        connection.sqlite.executescript("""
            DROP TABLE IF EXISTS temp.arrivals;
            DROP TABLE IF EXISTS temp.in_order;
            DROP TABLE IF EXISTS temp.criteria;
            CREATE TEMP TABLE arrivals (attempt, row, cell, payload);
            CREATE TEMP TABLE criteria (category, criterion);
        """)

    def add(self, attempt: Attempt, row: int) -> None:
        category = attempt.category
        measured = attempt.outcome is not Outcome.NOT_MEASURED
        cause = None if measured else attempt.cause or Cause.UNREADABLE_VERDICT
        key = (attempt.outcome, cause, category, attempt.target, attempt.strategy, attempt.severity)
        cell = self._cells.setdefault(key, self._first_cell + len(self._cells))
        self._members.append((attempt.id, row, cell, attempt.payload))
        for grade in attempt.grades:
            if grade.deciding:
                criterion = grade.rubric if grade.criterion is None else grade.criterion
                self._checks.add((category, grade.grader, grade.model, grade.threshold, criterion))

    def flush(self) -> None:
        """Move what `add` has gathered out of memory. Call within a transaction."""
        self._sql.sqlite.executemany("INSERT INTO arrivals VALUES (?, ?, ?, ?)", self._members)
        for category, grader, model, threshold, criterion in self._checks:
            self._graders[category].add(f"{grader} ({model})" if model else grader)
            if threshold is not None:
                self._thresholds[category].add(f"{grader}: {threshold:g}")
            if criterion:
                row = [category, digest(grader, criterion)]
                self._sql.execute("INSERT INTO criteria VALUES (?, ?)", row)
        self._added += len(self._members)
        self._members.clear()
        self._checks.clear()

    def write(self) -> int:
        """Store the snapshot's contents, and return how many repeats of an id were dropped."""
        # With max(), SQLite takes the other columns from the same row: the last arrival wins.
        self._sql.execute("""
            CREATE TEMP TABLE in_order AS
            SELECT attempt, max(row) AS row, cell, payload FROM arrivals
            GROUP BY attempt ORDER BY attempt
        """)
        size: int = self._sql.value("SELECT count(*) FROM in_order")
        for start in range(1, size + 1, _MEMBERS_PER_STEP):
            with self._sql.bulk_step():
                self._sql.execute(
                    "INSERT INTO members SELECT ?, * FROM in_order WHERE rowid BETWEEN ? AND ?",
                    [self._snapshot, start, start + _MEMBERS_PER_STEP - 1],
                )
        self._write_cells()
        instruments = {name: each.model_dump() for name, each in self._instruments().items()}
        with self._sql.transaction():
            self._sql.execute(
                "UPDATE snapshots SET instruments = ? WHERE id = ?",
                [json.dumps(instruments), self._snapshot],
            )
        return self._added - size

    def _write_cells(self) -> None:
        query = "SELECT cell, count(*) FROM members WHERE snapshot = ? GROUP BY cell"
        sizes = dict(self._sql.execute(query, [self._snapshot]).fetchall())
        with self._sql.transaction():
            self._sql.db.table("cells").insert_all(
                {"id": cell, "snapshot": self._snapshot, "size": sizes[cell]}
                | dict(zip(_CELL_COLUMNS, key, strict=True))
                for key, cell in self._cells.items()
                if cell in sizes
            )

    def _instruments(self) -> dict[str, Instrument]:
        criteria = self._sql.execute("SELECT DISTINCT * FROM criteria ORDER BY 1, 2")
        rubrics = {
            category: _digest_all(criterion for _, criterion in rows)
            for category, rows in groupby(criteria, itemgetter(0))
        }
        trials = self._sql.execute("""
            SELECT category, payload, count(*) FROM in_order JOIN cells ON cells.id = cell
            GROUP BY category, payload, target ORDER BY category, payload, target
        """)
        instruments = {}
        for category, rows in groupby(trials, itemgetter(0)):
            payload_set, payloads, most_trials = hashlib.sha256(), 0, 0
            for payload, by_target in groupby(rows, itemgetter(1)):
                payload_set.update(f"{payload}\n".encode())
                payloads += 1
                most_trials = max(most_trials, *(count for *_, count in by_target))
            instruments[category] = Instrument(
                payloads=payloads,
                payload_set=payload_set.hexdigest()[:12],
                trials=most_trials,
                graders=sorted(self._graders[category]),
                rubrics=rubrics.get(category, ""),
                thresholds=sorted(self._thresholds[category]),
            )
        return instruments


def _digest_all(parts: Iterable[str]) -> str:
    running = hashlib.sha256()
    for part in parts:
        running.update(part.encode())
    return running.hexdigest()[:12]
