"""Storing each transcript once."""

import json
from collections.abc import Sequence

from adjudicate.store.connection import Connection
from adjudicate.store.packing import Packed


class TranscriptWriter:
    """Holds new keys in a temporary table, so that they can go into the store in order."""

    def __init__(self, connection: Connection) -> None:
        self._sql = connection
        self._last = connection.value("SELECT max(id) FROM transcripts") or 0
        connection.temporary("new_keys", "(key PRIMARY KEY, transcript) WITHOUT ROWID")

    def add(self, batch: Sequence[Packed]) -> list[int]:
        """The id of each one's transcript. Call within a transaction."""
        known = self._sql.execute(
            """
            SELECT value, coalesce(
                (SELECT transcript FROM transcript_keys WHERE key = value),
                (SELECT transcript FROM new_keys WHERE key = value)
            ) AS found FROM json_each(?) WHERE found NOT NULL
            """,
            [json.dumps(sorted(each.key for each in batch))],
        )
        ids = dict(known.fetchall())
        keys, transcripts = [], []
        for key, messages, _ in batch:
            if key not in ids:
                self._last = ids[key] = self._last + 1
                keys.append((key, self._last))
                transcripts.append((self._last, messages))
        self._sql.many("INSERT INTO transcripts VALUES (?, CAST(? AS TEXT))", transcripts)
        self._sql.many("INSERT INTO new_keys VALUES (?, ?)", sorted(keys))
        return [ids[each.key] for each in batch]

    def finish(self) -> None:
        self._sql.in_steps(
            "INSERT INTO transcript_keys SELECT * FROM new_keys WHERE {step}", "new_keys", "key"
        )
