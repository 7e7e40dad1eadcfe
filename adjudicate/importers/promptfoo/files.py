"""Telling promptfoo's files apart, and picking those that do not repeat each other."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from adjudicate.files.records import MALFORMED, parse_json
from adjudicate.files.source import Source
from adjudicate.importers.base import Options
from adjudicate.importers.promptfoo.evals import Container, Row, evals_in

_DOCUMENT = re.compile(rb'"results"\s*:\s*\{\s*"version"\s*:\s*\d+\s*,')
_EVAL_ID = re.compile(rb'"evalId"\s*:\s*"([^"]+)"')
_ROW_KEYS = {"promptIdx", "testIdx", "testCase", "success"}
_CSV_VERDICT = re.compile(r'[,"]\[?(PASS|FAIL|ERROR)(\] |,)')


def container_of(source: Source) -> Container | Literal["csv"] | None:
    if source.is_database:
        return "database" if source.tables() >= {"evals", "evals_to_prompts"} else None
    if not source.head.lstrip().startswith(b"{"):
        return "csv" if _is_csv(source) else None
    if _DOCUMENT.search(source.head) and (b'"evalId"' in source.head or b'"prompt' in source.head):
        return "json"
    if _first_row(source).keys() >= _ROW_KEYS:
        return "jsonl"
    return "json" if b'"evalId"' in source.head and b'"results"' in source.head else None


def _first_row(source: Source) -> Row:
    # A row with a long transcript does not fit in the head.
    with suppress(*MALFORMED), source.open() as file:
        return {**parse_json(file.readline(64 * 2**20))} if _may_be_row(source.head) else {}
    return {}


def _may_be_row(head: bytes) -> bool:
    return bool(
        re.match(rb'\s*\{\s*"(cost|error|gradingResult|id|provider|prompt|test\w+)"', head)
    ) or (b'"promptIdx"' in head)


def _is_csv(source: Source) -> bool:
    """It has a column headed `[provider] prompt`, and verdicts in capitals."""
    text = source.head.decode(errors="replace")
    with suppress(csv.Error):
        header = next(csv.reader(io.StringIO(text, newline="")), [])
        headed = any(re.match(r"\[[^\]\n]+\] ", name) for name in header)
        return headed and bool(_CSV_VERDICT.search(text))
    return False


def choose(sources: Sequence[Source]) -> tuple[list[Source], list[str]]:
    """Keep one file of each eval: its JSON if there is one, since only that names the version."""
    kept: list[Source] = []
    warnings = []
    for source in sorted(sources, key=_preference):
        holder = next((other for other in kept if _repeats(source, other)), None)
        if holder is None:
            kept.append(source)
        else:
            warnings.append(f"Left out {source.path.name}: read {holder.path.name} in its place.")
    return [source for source in sources if source in kept], warnings


def _preference(source: Source) -> tuple[int, int]:
    container = container_of(source)
    if container == "database" and len(_eval_ids(source)) > 1:
        return 0, 0
    rank = ["json", "database", "jsonl", "csv", None].index(container)
    # Of two exports of an eval, the larger has the later rows and ratings.
    return 1 + rank, -source.path.stat().st_size


def _repeats(source: Source, other: Source) -> bool:
    container, others = container_of(source), container_of(other)
    if others is None or others == "csv":
        return False
    if container == "csv":
        return source.path.parent == other.path.parent
    if container == "jsonl":
        first = _first_row(source)
        evals = evals_in(other, others, Options(skip_broken=True))
        with suppress(*MALFORMED):
            return any(_same_row(first, row) for found in evals for _, row in found.rows)
        return False
    own = _eval_ids(source)
    return bool(own) and own <= _eval_ids(other)


def _same_row(line: Row, row: Row) -> bool:
    if "id" in line:
        return bool(line["id"] == row.get("id"))
    return _signature(line) == _signature(row)


def _signature(row: Row) -> list[Any]:
    output = (row.get("response") or {}).get("output")
    return [output, *(row.get(key) for key in ("testIdx", "promptIdx", "latencyMs", "success"))]


def _eval_ids(source: Source) -> set[str]:
    if source.is_database:
        with source.database() as connection:
            return {eval_id for (eval_id,) in connection.execute("SELECT id FROM evals")}
    found = _EVAL_ID.search(source.head)
    return {found[1].decode(errors="replace")} if found else set()
