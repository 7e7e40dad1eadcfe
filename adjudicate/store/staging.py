"""Writing the attempts of a new snapshot."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from adjudicate.model import Attempt
from adjudicate.store.connection import Connection
from adjudicate.store.contents import SnapshotContents
from adjudicate.store.lineages import Lineages
from adjudicate.store.packing import Packed, content, pack, transcript_key, unpack
from adjudicate.store.transcripts import TranscriptWriter

_BYTES_PER_STEP = 2_000_000


class Staged(NamedTuple):
    snapshot: int
    repeats: int
    """How many attempts came twice, and are counted once."""


def in_steps(attempts: Iterable[Attempt]) -> Iterator[list[Packed]]:
    """A short transaction's worth at a time. There is always one step, if only an empty one."""
    step, size = [], 0
    for attempt in attempts:
        step.append(packed := pack(attempt))
        size += len(packed[0]) + len(packed[1])
        if size >= _BYTES_PER_STEP:
            yield step
            step, size = [], 0
    yield step


def write(
    connection: Connection, steps: Iterator[list[Packed]], indexed: Callable[[float], None]
) -> Staged:
    """Once the steps are written, `indexed` is told of each share of the work that remains."""
    first, lineages = next(steps), Lineages(connection)
    base = lineages.base(unpack(*first[0]).id, None) if first else None
    writer = _Writer(connection, *lineages.begin(base), lineages.rows(base) if base else None)
    with connection.checkpoints_aside() as checkpoint:
        for step in chain([first], steps):
            writer.add(step)
            checkpoint()

        def stepped(share: float) -> None:
            checkpoint()
            indexed(share)

        return writer.finish(stepped)


class _Writer:
    def __init__(
        self,
        connection: Connection,
        snapshot: int,
        lineage: int,
        stored: Iterator[tuple[int, int, bytes]] | None,
    ) -> None:
        self._sql, self._snapshot, self._lineage, self._stored = (
            connection,
            snapshot,
            lineage,
            stored,
        )
        self._contents = SnapshotContents(connection, snapshot, lineage)
        self._transcripts = TranscriptWriter(connection)
        self._last_row = connection.value("SELECT max(row) FROM attempts") or 0
        self._content = 0

    def add(self, step: list[Packed]) -> None:
        keys = [transcript_key(messages) for _, messages, _ in step]
        ids = self._transcripts.add({key: each[1] for key, each in zip(keys, step, strict=True)})
        new = []
        for key, (body, messages, file) in zip(keys, step, strict=True):
            attempt = unpack(body, messages, file)
            self._content += content(key, body)
            if not (row := self._stored and self._stored_row(ids[key], body)):
                row = self._last_row = self._last_row + 1
                new.append((row, self._lineage, attempt.id, ids[key], body))
            self._contents.add(attempt, row, attempt.question_digest)
        with self._sql.bulk_step():
            self._transcripts.flush()
            self._sql.many("INSERT INTO attempts VALUES (?, ?, ?, ?, CAST(? AS TEXT))", new)
            self._contents.flush()

    def finish(self, indexed: Callable[[float], None]) -> Staged:
        self._transcripts.finish()
        repeats = self._contents.write(indexed)
        with self._sql.transaction():
            self._sql.execute(
                "UPDATE snapshots SET imported_as = id, digest = ? WHERE id = ?",
                [f"{self._content:x}", self._snapshot],
            )
        return Staged(self._snapshot, repeats)

    def _stored_row(self, transcript: int, body: bytes) -> int | None:
        """Rows are in file order, so those of the last snapshot serve up to the first change."""
        stored = self._stored and next(self._stored, None)
        if stored and stored[1:] == (transcript, body):
            return stored[0]
        self._stored = None
        return None
