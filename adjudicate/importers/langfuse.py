"""Langfuse: observations or traces, together with their scores. A trace is an attempt."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC
from typing import Any, Literal

from adjudicate.files.records import Records, as_text, parse_json
from adjudicate.files.rows import column_names, open_table
from adjudicate.files.source import Source
from adjudicate.importers import traces
from adjudicate.importers.base import Options, Scan
from adjudicate.importers.chat import is_chat, read_message, read_messages, reply_message
from adjudicate.importers.harness import converted
from adjudicate.importers.traces.parts import Score, Step, short_fields, tool_use
from adjudicate.model import Message, Origin
from adjudicate.model.values import fold, lookup, moment, number

OPTIONS = traces.OPTIONS
NEEDS_RULE = True
IS_ALSO_A_TABLE = True
JOINS_FILES = True

Row = dict[str, Any]
"""With folded keys, since the API writes `traceId` and a bulk export `trace_id`."""

_MARKS = {
    "observations": {"id", "traceid", "starttime", "type", "level"},
    "scores": {"id", "name", "source", "datatype", "timestamp"},
    "traces": {"id", "timestamp", "bookmarked", "public"},
    "listed traces": {"id", "timestamp", "htmlpath"},
    "bare observations": {"id", "traceid", "starttime", "type", "projectid"},
}
_EXPECTED = sorted(set().union(*_MARKS.values()))
_JUDGES_OWN = "langfuse-llm-as-a-judge"
"""The environment in which Langfuse traces the calls of its own evaluators."""
_KEPT = ("name", "traceName", "environment", "release", "version", "sessionId", "promptName")
_SOURCES: dict[str, Literal["judge", "person"]] = {"EVAL": "judge", "ANNOTATION": "person"}


def detects(source: Source) -> bool:
    return _holds(source) is not None


def read(source: Source, options: Options) -> Iterator[Scan]:
    return read_together([source], options)


def read_together(sources: Sequence[Source], options: Options) -> Iterator[Scan]:
    stems = [source.stem for source in sources]
    name = os.path.commonprefix(stems).rstrip("-_. ")  # noqa: RUF071 - these are names, not paths
    origin = Origin(harness="langfuse", name=name or "langfuse")
    for kind in dict.fromkeys(map(_holds, sources)):
        pages = [source for source in sources if _holds(source) == kind]
        if all(_has_next_page(Records.quietly(page, options)) for page in pages):
            origin.warnings.append(f"The {kind} go on in a further page, which is not here.")
    yield traces.read(sources, options, origin, _parts)


def _holds(source: Source) -> str | None:
    names = {name.removeprefix("data.*.") for name in column_names(source, _EXPECTED)}
    return None if "outcome" in names else _kind(names)


def _kind(names: Collection[str]) -> str | None:
    found = (kind for kind, marks in _MARKS.items() if marks.issubset(names))
    return next((kind.split()[-1] for kind in found), None)


def _has_next_page(records: Records) -> bool:
    meta = (_is_page(records.source) and records.value("meta")) or {}
    return bool(meta.get("cursor")) or meta.get("page", 0) < meta.get("totalPages", 0)


def _is_page(source: Source) -> bool:
    return "data" in source.keys


def _parts(records: Records) -> Iterator[Step | Score]:
    rows: Iterator[tuple[str, Row]]
    if _is_page(records.source):
        rows = ((f"item {n}", row) for n, row in enumerate(records.items("data"), 1))
    else:
        rows = open_table(records, _EXPECTED, whole=True).rows
    kind = _holds(records.source)
    for _, parts in converted(records, rows, lambda row: list(_in_row(row, kind))):
        yield from parts


def _in_row(given: Row, kind: str | None) -> Iterator[Step | Score]:
    row = {fold(key): value for key, value in given.items() if value != ""}
    if kind == "scores":
        yield _score(row)
    elif row.get("environment") != _JUDGES_OWN:
        yield _step(row, is_trace=kind == "traces")
        # Before SDK version 4, a trace could be fetched with these inside it.
        for inside in ("observations", "scores"):
            for part in row.get(inside) or ():
                if isinstance(part, dict):
                    yield from _in_row(part, inside)


def _step(row: Row, *, is_trace: bool) -> Step:
    given, gave = _parsed(row.get("input")), _parsed(row.get("output"))
    metadata = _parsed(row.get("metadata"))
    metadata = metadata if isinstance(metadata, dict) else {}
    step = Step(
        trace=as_text(row["id" if is_trace else "traceid"]),
        id=as_text(row["id"]),
        kind="model" if as_text(row.get("type")).upper() == "GENERATION" else "other",
        time=_time(row.get("starttime") or row.get("timestamp")),
        parent=None if is_trace else row.get("parentobservationid") or row["traceid"],
        model=as_text(row.get("model") or row.get("providedmodelname")) or None,
        category=as_text(metadata.get("category") or row.get("name" if is_trace else "tracename")),
        tokens=number(lookup(row, "usagedetails.total")),
        record=short_fields({key: row.get(fold(key)) for key in _KEPT})
        | {f"metadata.{key}": value for key, value in short_fields(metadata).items()},
    )
    if as_text(row.get("level")).upper() == "ERROR":
        step.error = as_text(row.get("statusmessage")) or "error"
    if as_text(row.get("type")).upper() == "TOOL":
        step.kind, step.messages = "tool", tool_use(row.get("name"), given, gave)
    else:
        replies = _replies(gave)
        step.messages, step.answered = _prompts(given) + replies, bool(replies)
    return step


def _score(row: Row) -> Score:
    subject = _parsed(row.get("subject")) or {}
    trace, about = row.get("traceid") or subject.get("traceId"), row.get("observationid")
    if subject.get("kind") == "trace":
        trace = subject["id"]
    elif subject:
        about = subject["id"]
    value, kind = row.get("value"), as_text(row.get("datatype")).upper()
    # Before version 3 of the API, `value` was always a number, and a label stood beside it.
    label = row.get("stringvalue", None if kind == "NUMERIC" else value)
    return Score(
        trace=trace,
        about=about,
        name=as_text(row["name"]),
        label=None if label is None else as_text(label),
        value=number(value) if kind == "NUMERIC" else None,
        reason=as_text(row.get("comment")) or None,
        time=_time(row.get("updatedat") or row.get("timestamp")),
        source=_SOURCES.get(
            as_text(row["source"]).strip().upper(), "person" if row.get("authoruserid") else "api"
        ),
    )


def _prompts(given: Any) -> list[Message]:
    """An input is whatever the program passed: text, messages, or a request that holds them."""
    listed = given.get("messages", [given]) if isinstance(given, dict) else given
    if listed and is_chat(listed):
        return read_messages(listed)
    return [] if given is None else [Message(role="user", text=as_text(given))]


def _replies(gave: Any) -> list[Message]:
    gave = lookup(gave, "choices.0.message") or gave
    if isinstance(gave, dict) and "role" in gave:
        return [read_message(gave)]
    if gave and is_chat(gave):
        return read_messages(gave)
    return [] if gave is None else [reply_message(gave)]


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        with suppress(ValueError):
            return parse_json(value)
    return value


def _time(value: Any) -> str:
    return (
        time.astimezone(UTC).isoformat(timespec="microseconds") if (time := moment(value)) else ""
    )
