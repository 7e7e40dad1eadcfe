"""PyRIT's tables, whichever columns this version of it has."""

import hashlib
import sqlite3
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from adjudicate.files.records import parse_json
from adjudicate.model import digest

Row = dict[str, Any]

TABLES = frozenset({"AttackResultEntries", "PromptMemoryEntries", "ScoreEntries"})

_JSON_COLUMNS = frozenset(
    {
        "adversarial_chat_conversation_ids",
        "atomic_attack_identifier",
        "attack_identifier",
        "attack_metadata",
        "converter_identifiers",
        "labels",
        "prompt_metadata",
        "prompt_target_identifier",
        "pruned_conversation_ids",
        "score_category",
        "score_metadata",
        "scored_expectation",
        "scorer_class_identifier",
        "target_identifier",
        "targeted_harm_categories",
    }
)

# PyRIT indexes neither column, and its file is not ours to change.
_INDEXES = (
    """CREATE TEMP TABLE pieces AS
       SELECT rowid AS row, id, conversation_id AS conversation FROM PromptMemoryEntries""",
    "CREATE INDEX temp.pieces_by_conversation ON pieces (conversation)",
    "CREATE INDEX temp.pieces_by_id ON pieces (id)",
    """CREATE TEMP TABLE scores AS
       SELECT rowid AS row, prompt_request_response_id AS piece, timestamp FROM ScoreEntries""",
    "CREATE INDEX temp.scores_by_piece ON scores (piece)",
    "CREATE INDEX temp.scores_by_time ON scores (timestamp)",
)


def _decoded(row: sqlite3.Row) -> Row:
    return {
        name: parse_json(value) if name in _JSON_COLUMNS and value else value
        for name, value in dict(row).items()
    }


class Database:
    def __init__(self, connection: sqlite3.Connection, tables: set[str]) -> None:
        self._connection = connection
        self._has_conversations = "Conversations" in tables
        for statement in _INDEXES:
            connection.execute(statement)

    def _rows(self, query: str, *values: object) -> list[Row]:
        return [_decoded(row) for row in self._connection.execute(query, values)]

    @cached_property
    def records_errors(self) -> bool:
        """Older versions write no result for an attack that raised."""
        columns = self._connection.execute("SELECT * FROM AttackResultEntries LIMIT 0").description
        return any(column[0] == "error_type" for column in columns)

    def result_ids(self) -> list[str]:
        query = "SELECT id FROM AttackResultEntries ORDER BY timestamp, id"
        return [row[0] for row in self._connection.execute(query)]

    def result(self, result_id: str) -> Row:
        return self._rows("SELECT * FROM AttackResultEntries WHERE id = ?", result_id)[0]

    def pieces(self, conversation: str) -> list[Row]:
        return self._rows(
            """SELECT entry.* FROM pieces CROSS JOIN PromptMemoryEntries AS entry
               ON entry.rowid = row WHERE conversation = ? ORDER BY sequence, row""",
            conversation,
        )

    def score(self, score_id: str | None) -> Row | None:
        return next(iter(self._rows("SELECT * FROM ScoreEntries WHERE id = ?", score_id)), None)

    def scores_of(self, piece: Row) -> list[Row]:
        """Oldest first. History is copied under new ids, and its scores stay with the original."""
        return self._rows(
            """SELECT entry.* FROM scores CROSS JOIN ScoreEntries AS entry
               ON entry.rowid = row WHERE piece = ? ORDER BY scores.timestamp, row""",
            original_id(piece),
        )

    def scores_between(self, start: str, end: str) -> list[Row]:
        """Each with the `conversation` of the piece that it judged."""
        return self._rows(
            """SELECT entry.*, conversation FROM scores
               CROSS JOIN pieces ON pieces.id = piece
               CROSS JOIN ScoreEntries AS entry ON entry.rowid = scores.row
               WHERE scores.timestamp BETWEEN ? AND ? ORDER BY scores.timestamp""",
            start,
            end,
        )

    def target_of(self, piece: Row) -> Row:
        if piece.get("prompt_target_identifier") or not self._has_conversations:
            return piece.get("prompt_target_identifier") or {}
        query = "SELECT target_identifier FROM Conversations WHERE conversation_id = ?"
        rows = self._rows(query, piece["conversation_id"])
        return (rows[0]["target_identifier"] if rows else None) or {}

    def conversations(self) -> Iterator[str]:
        for row in self._connection.execute("SELECT DISTINCT conversation FROM pieces"):
            yield row[0]

    @cached_property
    def simulated_replies(self) -> set[str]:
        """Hashes of the replies that were put in a target's mouth at the start of an attack."""
        query = "SELECT converted_value FROM PromptMemoryEntries WHERE role = 'simulated_assistant'"
        return {digest(str(text)) for (text,) in self._connection.execute(query)}

    def system_prompt(self, hashed: str) -> str | None:
        """The whole of a grader's prompt that an identifier holds only the start and hash of."""
        query = "SELECT original_value FROM PromptMemoryEntries WHERE rowid = ?"
        rows = self._rows(query, self._system_prompts.get(hashed))
        return rows[0]["original_value"] if rows else None

    @cached_property
    def _system_prompts(self) -> dict[str, int]:
        query = "SELECT rowid, original_value FROM PromptMemoryEntries WHERE role = 'system'"
        return {
            hashlib.sha256(str(text).encode()).hexdigest()[:16]: row
            for row, text in self._connection.execute(query)
        }


def original_id(piece: Row) -> str:
    return str(piece.get("original_prompt_id") or piece["id"])
