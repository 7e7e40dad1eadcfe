"""promptfoo's three containers and two layouts, all read as rows of its version 3 layout."""

import json
import re
import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from adjudicate.errors import FileError
from adjudicate.files.json_text import Cursor
from adjudicate.files.records import MALFORMED, Records, as_text, parse_json
from adjudicate.files.source import Source
from adjudicate.importers.base import Options
from adjudicate.importers.harness import converted
from adjudicate.model import Origin, digest
from adjudicate.model.rules import Filter
from adjudicate.model.values import lookup, moment

Row = dict[str, Any]
Container = Literal["json", "jsonl", "database"]

_BULK = ("results.results", "results.table.body", "results.repeatStability", "config.tests")
"""The parts of a document that grow with the number of rows."""
_JSON_COLUMNS = {
    "test_case": "testCase",
    "prompt": "prompt",
    "provider": "provider",
    "response": "response",
    "grading_result": "gradingResult",
}
_PLAIN_COLUMNS = {
    "id": "id",
    "test_idx": "testIdx",
    "prompt_idx": "promptIdx",
    "error": "error",
    "score": "score",
    "failure_reason": "failureReason",
    "latency_ms": "latencyMs",
}


@dataclass
class Eval:
    records: Records
    columns: list[Row]
    """One for each prompt × provider, in the order of `promptIdx`."""
    rows: Iterator[tuple[str, Row]]
    """Each with its place in the file."""
    document: Row
    """The eval as its JSON export has it, though perhaps without its rows and tests."""

    def value(self, path: str) -> Any:
        return lookup(self.document, path)


def evals_in(source: Source, container: Container, options: Options) -> Iterator[Eval]:
    if container == "database":
        yield from _database(source, options)
        return
    if options.where:
        raise FileError(source.path, "--where picks evals in a promptfoo.db. This is one eval.")
    records = _records(source, options)
    yield _document(records) if container == "json" else _lines(records)


def provider_name(provider: Any) -> str:
    return as_text(
        provider.get("label") or provider.get("id") if isinstance(provider, dict) else provider
    )


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _records(source: Source, options: Options) -> Records:
    name = re.sub(r"\.(jsonl?|db)(\.gz)?$", "", source.path.name)
    return Records(source, options, Origin(harness="promptfoo", name=name))


def _document(records: Records) -> Eval:
    with records.source.open(progress=False) as file:
        document = _without_bulk(Cursor(records.source.path, file), "")
    records.origin.source_id = as_text(document.get("evalId")) or None
    records.origin.started_at = as_text(lookup(document, "results.timestamp")) or None
    return _summary(records, document, records.items)


def _without_bulk(cursor: Cursor, prefix: str) -> Any:
    if cursor.peek() != "{" or not any(path.startswith(prefix) for path in _BULK):
        return cursor.take()
    kept = {}
    for key in cursor.children():
        if prefix + key in _BULK:
            cursor.skip()
        else:
            kept[key] = _without_bulk(cursor, f"{prefix}{key}.")
    return kept


def _summary(records: Records, document: Row, items: Callable[[str], Iterable[Any]]) -> Eval:
    version = lookup(document, "results.version")
    if version not in (2, 3):
        cause = f"its results.version is {version!r}, and only layouts 2 and 3 can be read."
        raise FileError(records.source.path, cause)
    rows = ((f"row {number}", row) for number, row in enumerate(items("results.results"), 1))
    if version == 3:
        return Eval(records, lookup(document, "results.prompts") or [], rows, document)
    columns = lookup(document, "results.table.head.prompts") or []
    return Eval(records, columns, _with_tests(records, rows, items("results.table.body")), document)


def _with_tests(
    records: Records, rows: Iterable[tuple[str, Row]], table: Iterable[Row]
) -> Iterator[tuple[str, Row]]:
    """Version 2 keeps each row's test in a table, whose order may differ from the rows'."""
    cells: dict[str, deque[tuple[int | None, Row]]] = defaultdict(deque)
    column: int | None
    for line in table:
        for column, cell in enumerate(line["outputs"]):
            if cell:
                key = _cell_key(
                    line["test"].get("vars"), cell.get("provider"), cell["prompt"], cell
                )
                cells[key].append((column, line["test"]))

    def test_of(row: Row) -> Row:
        key = _cell_key(row.get("vars"), row["provider"], row["prompt"]["raw"], row)
        column, test = cells[key].popleft() if cells[key] else (None, {"vars": row.get("vars")})
        return row | {"promptIdx": column, "testCase": test}

    for place, row in converted(records, rows, test_of):
        yield place, row | {"id": place}


def _cell_key(variables: Any, provider: Any, prompt: Any, result: Row) -> str:
    grading = canonical(result.get("gradingResult"))
    return digest(canonical(variables or {}), provider_name(provider), as_text(prompt), grading)


def _lines(records: Records) -> Eval:
    # There is no header, so a first pass finds the columns. The second reports what is broken.
    columns = {}
    for _, row in _records(Source(records.source.path), records.options).lines():
        try:
            columns[int(row["promptIdx"])] = {
                "provider": provider_name(row["provider"]),
                "label": row["prompt"].get("label"),
                "index": int(row["promptIdx"]),
            }
        except MALFORMED:
            continue
    rows = ((f"line {number}", row) for number, row in records.lines())
    return Eval(records, [columns[index] for index in sorted(columns)], rows, {})


def _database(source: Source, options: Options) -> Iterator[Eval]:
    has_rows = "eval_results" in source.tables()
    with source.database() as connection:
        where = Filter(options.where)
        picked = _picked(source, connection, where)
        empty = [each for each in picked if not _has_results(connection, each, has_rows)]
        warnings = [f"Left out {eval_id}, which has no rows." for eval_id in empty]
        warnings += where.cautions()
        for eval_id in (each for each in picked if each not in empty):
            stored = connection.execute("SELECT * FROM evals WHERE id = ?", [eval_id]).fetchone()
            records = _records(source, options)
            records.origin.warnings, warnings = warnings, []
            yield _stored_eval(records, connection, dict(stored))


def _has_results(connection: sqlite3.Connection, eval_id: str, has_rows: bool) -> bool:
    queries = ["""SELECT 1 FROM evals WHERE id = ? AND instr(results, '"results":[{')"""]
    if has_rows:
        queries.append("SELECT 1 FROM eval_results WHERE eval_id = ?")
    return any(connection.execute(query, [eval_id]).fetchone() for query in queries)


def _picked(source: Source, connection: sqlite3.Connection, where: Filter) -> list[str]:
    listed = connection.execute("SELECT id, description FROM evals ORDER BY created_at, id")
    for name in where.fields:
        if name not in ("id", "description"):
            raise FileError(source.path, f"--where takes id or description, not '{name}'.")
    every = listed.fetchall()
    picked = [each for each in every if where.keeps(each.__getitem__)]
    if every and not picked:
        latest = "; ".join(f"{id_} ({about or 'no description'})" for id_, about in every[-10:])
        raise FileError(source.path, f"no eval matches --where. The latest are: {latest}.")
    return [each["id"] for each in picked]


def _stored_eval(records: Records, connection: sqlite3.Connection, stored: Row) -> Eval:
    records.origin.source_id = records.origin.name = as_text(stored["id"])
    if isinstance(stored["created_at"], int):
        created = datetime.fromtimestamp(stored["created_at"] / 1000, UTC)
        records.origin.started_at = created.isoformat(timespec="milliseconds")
    elif written := moment(stored["created_at"]):
        records.origin.started_at = written.isoformat(timespec="milliseconds")
    document = {key: parse_json(stored[key] or "{}") for key in ("config", "results")}
    if lookup(document, "results.results"):
        return _summary(records, document, lambda path: lookup(document, path) or ())
    columns = parse_json(stored.get("prompts") or "[]")
    return Eval(records, columns, _stored_rows(records, connection, stored["id"]), document)


def _stored_rows(
    records: Records, connection: sqlite3.Connection, eval_id: str
) -> Iterator[tuple[str, Row]]:
    query = "SELECT * FROM eval_results WHERE eval_id = ? ORDER BY test_idx, prompt_idx"
    # An error here is raised in the reader's frame, outside `Source.database`.
    try:
        placed = (
            (f"{eval_id}, test {stored['test_idx']}, column {stored['prompt_idx']}", dict(stored))
            for stored in connection.execute(query, [eval_id])
        )
        yield from converted(records, placed, _as_row)
    except sqlite3.Error as error:
        raise FileError(records.source.path, f"the database cannot be read: {error}") from error


def _as_row(stored: Row) -> Row:
    row = {key: parse_json(stored[column] or "null") for column, key in _JSON_COLUMNS.items()}
    row |= {key: stored.get(column) for column, key in _PLAIN_COLUMNS.items()}
    metadata = parse_json(stored.get("metadata") or "null") or {}
    repeat = metadata.get("__promptfoo", {}).get("repeatLinkage") or {}
    return {**row, **repeat, "success": bool(stored["success"])}
