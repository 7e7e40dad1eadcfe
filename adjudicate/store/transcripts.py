"""Storing each transcript once."""

from collections.abc import Mapping

from pydantic_core import to_json

from adjudicate.store.connection import Connection


class TranscriptWriter:
    """Holds new keys in a temporary table, so that they can go into the store in order."""

    def __init__(self, connection: Connection) -> None:
        self._sql = connection
        self._last = connection.value("SELECT max(id) FROM transcripts") or 0
        self._new: list[tuple[int, bytes]] = []
        connection.temporary("new_keys", "(key PRIMARY KEY, transcript) WITHOUT ROWID")

    def add(self, by_key: Mapping[str, bytes]) -> dict[str, int]:
        """The id of each of these transcripts, by its key. New ones wait for `flush`."""
        keys = sorted(by_key)
        known = self._sql.execute(
            """
            SELECT value, coalesce(
                (SELECT transcript FROM transcript_keys WHERE key = value),
                (SELECT transcript FROM new_keys WHERE key = value)
            ) AS found FROM json_each(?) WHERE found NOT NULL
            """,
            [to_json(keys).decode()],
        )
        ids = dict(known.fetchall())
        unknown = (key for key in by_key if key not in ids)
        new = {key: number for number, key in enumerate(unknown, self._last + 1)}
        self._last += len(new)
        self._new += [(number, by_key[key]) for key, number in new.items()]
        self._sql.execute(
            "INSERT INTO new_keys SELECT key, value FROM json_each(?)",
            [to_json({key: new[key] for key in keys if key in new}).decode()],
        )
        return ids | new

    def flush(self) -> None:
        """Call within a transaction."""
        self._sql.many("INSERT INTO transcripts VALUES (?, CAST(? AS TEXT))", self._new)
        self._new.clear()

    def finish(self) -> None:
        self._sql.in_steps(
            "INSERT INTO transcript_keys SELECT * FROM new_keys WHERE {step}", "new_keys", "key"
        )
