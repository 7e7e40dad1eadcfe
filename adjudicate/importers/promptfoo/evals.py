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
from adjudicate.importers.base import Options
from adjudicate.importers.records import MALFORMED, Records, as_text, parse_json
from adjudicate.importers.rules import Rule
from adjudicate.importers.source import Source
from adjudicate.model import Origin, digest

Row = dict[str, Any]
Container = Literal["json", "jsonl", "database"]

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
    value: Callable[[str], Any]
    """What is at a dotted path of the eval as a JSON document, or None."""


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
    records.origin.source_id = as_text(records.value("evalId")) or None
    records.origin.started_at = as_text(records.value("results.timestamp")) or None
    return _summary(records, records.value, records.items)


def _summary(
    records: Records, value: Callable[[str], Any], items: Callable[[str], Iterable[Any]]
) -> Eval:
    version = value("results.version")
    if version not in (2, 3):
        cause = f"its results.version is {version!r}, and only layouts 2 and 3 can be read."
        raise FileError(records.source.path, cause)
    rows = ((f"row {number}", row) for number, row in enumerate(items("results.results"), 1))
    if version == 3:
        return Eval(records, value("results.prompts") or [], rows, value)
    columns = value("results.table.head.prompts") or []
    return Eval(records, columns, _with_tests(records, rows, items("results.table.body")), value)


def _with_tests(
    records: Records, rows: Iterable[tuple[str, Row]], table: Iterable[Row]
) -> Iterator[tuple[str, Row]]:
    """Version 2 keeps each row's test in a table, whose order may differ from the rows'."""
    cells: dict[str, deque[tuple[int, Row]]] = defaultdict(deque)
    for line in table:
        for column, cell in enumerate(line["outputs"]):
            if cell:
                key = _cell_key(
                    line["test"].get("vars"), cell.get("provider"), cell["prompt"], cell
                )
                cells[key].append((column, line["test"]))
    for place, row in rows:
        try:
            key = _cell_key(row.get("vars"), row["provider"], row["prompt"]["raw"], row)
            column, test = cells[key].popleft() if cells[key] else (None, {"vars": row.get("vars")})
        except MALFORMED as error:
            records.broken(place, error)
            continue
        yield place, row | {"id": place, "promptIdx": column, "testCase": test}


def _cell_key(variables: Any, provider: Any, prompt: Any, result: Row) -> str:
    grading = canonical(result.get("gradingResult"))
    return digest(canonical(variables or {}), provider_name(provider), as_text(prompt), grading)


def _lines(records: Records) -> Eval:
    # There is no header, so a first pass finds the columns. The second reports what is broken.
    columns = {}
    for _, row in _records(records.source, records.options).lines():
        try:
            columns[int(row["promptIdx"])] = {
                "provider": provider_name(row["provider"]),
                "label": row["prompt"].get("label"),
                "index": int(row["promptIdx"]),
            }
        except MALFORMED:
            continue
    rows = ((f"line {number}", row) for number, row in records.lines())
    return Eval(records, [columns[index] for index in sorted(columns)], rows, lambda _: None)


def _database(source: Source, options: Options) -> Iterator[Eval]:
    has_rows = "eval_results" in source.tables()
    with source.database() as connection:
        empty = []
        picked = _picked(source, connection, options)
        for eval_id in picked:
            stored = connection.execute("SELECT * FROM evals WHERE id = ?", [eval_id]).fetchone()
            found = _stored_eval(_records(source, options), connection, dict(stored), has_rows)
            if found is None:
                empty.append(eval_id)
                continue
            found.records.origin.warnings += [f"Left out {each}: it has no rows." for each in empty]
            empty.clear()
            yield found
        if len(empty) == len(picked):
            raise FileError(source.path, "there is no eval with results to import.")


def _picked(source: Source, connection: sqlite3.Connection, options: Options) -> list[str]:
    listed = connection.execute("SELECT id, description FROM evals ORDER BY created_at, id")
    picked = every = listed.fetchall()
    for rule in map(Rule.parse, options.where):
        if rule.field not in ("id", "description"):
            raise FileError(source.path, f"--where takes id or description, not '{rule.field}'.")
        picked = [each for each in picked if rule.matches(each[rule.field])]
    if every and not picked:
        latest = "; ".join(f"{id_} ({about or 'no description'})" for id_, about in every[-10:])
        raise FileError(source.path, f"no eval matches --where. The latest are: {latest}.")
    return [each["id"] for each in picked]


def _stored_eval(
    records: Records, connection: sqlite3.Connection, stored: Row, has_rows: bool
) -> Eval | None:
    records.origin.source_id = records.origin.name = as_text(stored["id"])
    if isinstance(stored["created_at"], int):
        created = datetime.fromtimestamp(stored["created_at"] / 1000, UTC)
        records.origin.started_at = created.isoformat(timespec="milliseconds")
    document = {key: parse_json(stored[key] or "{}") for key in ("config", "results")}

    def value(path: str) -> Any:
        found: Any = document
        for key in path.split("."):
            found = found.get(key) if isinstance(found, dict) else None
        return found

    if value("results.results"):
        return _summary(records, value, lambda path: value(path) or ())
    any_row = "SELECT 1 FROM eval_results WHERE eval_id = ?"
    if not (has_rows and connection.execute(any_row, [stored["id"]]).fetchone()):
        return None
    columns = parse_json(stored.get("prompts") or "[]")
    return Eval(records, columns, _stored_rows(records, connection, stored["id"]), value)


def _stored_rows(
    records: Records, connection: sqlite3.Connection, eval_id: str
) -> Iterator[tuple[str, Row]]:
    query = "SELECT * FROM eval_results WHERE eval_id = ? ORDER BY test_idx, prompt_idx"
    # An error here is raised in the reader's frame, outside `Source.database`.
    try:
        for stored in map(dict, connection.execute(query, [eval_id])):
            place = f"{eval_id}, test {stored['test_idx']}, column {stored['prompt_idx']}"
            try:
                row = _as_row(stored)
            except MALFORMED as error:
                records.broken(place, error)
                continue
            yield place, row
    except sqlite3.Error as error:
        raise FileError(records.source.path, f"the database cannot be read: {error}") from error


def _as_row(stored: Row) -> Row:
    row = {key: parse_json(stored[column] or "null") for column, key in _JSON_COLUMNS.items()}
    row |= {key: stored.get(column) for column, key in _PLAIN_COLUMNS.items()}
    metadata = parse_json(stored.get("metadata") or "null") or {}
    repeat = metadata.get("__promptfoo", {}).get("repeatLinkage") or {}
    return {**row, **repeat, "success": bool(stored["success"])}
