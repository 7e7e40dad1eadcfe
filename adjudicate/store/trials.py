"""Attempts as trials: grouped by category, payload and target."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from adjudicate.model import Attempt
from adjudicate.model.traits import Traits, traits_of
from adjudicate.store.attempts import Attempts
from adjudicate.store.connection import Queries

_LOADED_AT_ONCE = 500
_FEWEST_EARLY_STOPS = 2
_MEMBERS = "members m CROSS JOIN cells c ON c.id = m.cell"


class Paired(NamedTuple):
    """One payload's trials in two snapshots."""

    category: str
    hits_before: int
    completed_before: int
    hits_after: int
    completed_after: int


class Alike(NamedTuple):
    """The attempts of a snapshot that have the same traits."""

    traits: Traits
    size: int
    first: list[tuple[int, str]]
    """The place in the file and the id of the first few."""


class Trials(Queries):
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

    def by_traits(self, snapshot: int, examples: int) -> list[Alike]:
        groups: dict[Traits, list[tuple[int, str]]] = {}
        for row, attempt in enumerate(Attempts(self._sql).each(snapshot)):
            groups.setdefault(traits_of(attempt), []).append((row, attempt.id))
        return [Alike(traits, len(each), each[:examples]) for traits, each in groups.items()]

    def reply_lengths(self, snapshot: int) -> tuple[Counter[int], Counter[int]]:
        """Replies counted by their length: all of them, and those that are not measured."""
        every: Counter[int] = Counter()
        lost: Counter[int] = Counter()
        for attempt in Attempts(self._sql).each(snapshot):
            if length := len(attempt.reply):
                every[length] += 1
                lost[length] += attempt.outcome == "not_measured"
        return every, lost

    def single(self, snapshot: int, examples: int) -> tuple[int, int, list[str]]:
        """Payloads on targets with a completed trial, those with just one, and some such trials."""
        rows = self._sql.execute(
            f"""
            SELECT count(*), min(m.attempt) FROM {_MEMBERS}
            WHERE m.snapshot = ? AND c.outcome != 'not_measured'
            GROUP BY c.category, m.payload, c.target
            """,
            [snapshot],
        ).fetchall()
        alone = [attempt for trials, attempt in rows if trials == 1]
        return len(rows), len(alone), alone[:examples]

    def end_at_first_hit(self, snapshot: int) -> bool:
        """Whether the counts show tries stopping at a hit, in a file that need not say so.

        They do if no trial follows a hit, every payload with no hit has the same number of trials,
        and several with a hit have fewer.
        """
        shapes = self._sql.execute(
            f"""
            SELECT trials, hits, last_is_hit, count(*) AS payloads FROM (
                -- With max(), SQLite takes the bare column from the same row.
                SELECT count(*) AS trials, sum(c.outcome = 'hit') AS hits,
                    max(m.row), c.outcome = 'hit' AS last_is_hit
                FROM {_MEMBERS} WHERE m.snapshot = ? GROUP BY c.category, m.payload, c.target
            ) GROUP BY 1, 2, 3
            """,
            [snapshot],
        ).fetchall()
        budget = max((shape["trials"] for shape in shapes), default=0)
        short = [shape for shape in shapes if shape["trials"] < budget]
        return (
            all(shape["hits"] == shape["last_is_hit"] for shape in shapes)
            and all(shape["hits"] for shape in short)
            and sum(shape["payloads"] for shape in short) >= _FEWEST_EARLY_STOPS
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
