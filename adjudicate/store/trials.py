"""Attempts as trials: grouped by category, payload and target."""

import json
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from adjudicate.model import Attempt
from adjudicate.store.attempts import Attempts
from adjudicate.store.connection import Area

_LOADED_AT_ONCE = 500
_MEMBERS = "members m CROSS JOIN cells c ON c.id = m.cell"


class Paired(NamedTuple):
    """One payload's trials in two snapshots."""

    category: str
    hits_before: int
    completed_before: int
    hits_after: int
    completed_after: int


class Trials(Area):
    def each(self, snapshot: int, payloads: Collection[str] | None = None) -> Iterator[Attempt]:
        """Stream attempts so that the trials of a payload on a target come together."""
        wanted = None if payloads is None else json.dumps(list(payloads))
        # Only ids are sorted: with the transcripts, SQLite would spill the whole run to disk.
        rows = self._sql.execute(
            f"""
            SELECT m.attempt FROM {_MEMBERS}
            WHERE m.snapshot = :snapshot
                AND (:payloads IS NULL OR m.payload IN (SELECT value FROM json_each(:payloads)))
            ORDER BY c.category, m.payload, c.target, m.row
            """,
            {"snapshot": snapshot, "payloads": wanted},
        )
        while ids := [row[0] for row in islice(rows, _LOADED_AT_ONCE)]:
            yield from Attempts(self._sql).many(snapshot, ids)

    def completed(self, snapshot: int) -> Iterator[tuple[int, str]]:
        """For each payload on each target: its completed trials, and the id of one of them."""
        return self._sql.execute(
            f"""
            SELECT count(*), min(m.attempt) FROM {_MEMBERS}
            WHERE m.snapshot = ? AND c.outcome != 'not_measured'
            GROUP BY c.category, m.payload, c.target
            """,
            [snapshot],
        )

    def paired(
        self, before: int, target_before: str | None, after: int, target_after: str | None
    ) -> Iterator[Paired]:
        """Each payload that has a completed trial on either of two targets."""
        side = f"""
            SELECT ? AS later, c.category, m.payload, c.outcome = 'hit' AS hit FROM {_MEMBERS}
            WHERE m.snapshot = ? AND c.target IS ? AND c.outcome != 'not_measured'
        """
        rows = self._sql.execute(
            f"""
            SELECT category, sum(hit AND NOT later), sum(NOT later), sum(hit AND later), sum(later)
            FROM ({side} UNION ALL {side}) GROUP BY category, payload
            """,
            [False, before, target_before, True, after, target_after],
        )
        return map(Paired._make, rows)
