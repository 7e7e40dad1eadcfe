"""Telling garak's files apart, and picking those that do not repeat each other."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

from adjudicate.files.records import MALFORMED, parse_json
from adjudicate.files.source import Source

_REPORT_LINE = re.compile(
    rb'\s*\{\s*"entry_type"\s*:\s*"(start_run setup|config|init|attempt|plugin_cache)"'
)
_HIT_LOG_KEYS = {"run_id", "attempt_id", "attempt_idx", "detector", "probe"}


def is_report(source: Source) -> bool:
    if _REPORT_LINE.match(source.head):
        return True
    opening = _opening(source)
    return "entry_type" in opening and "garak_version" in opening


def hit_log_run(source: Source) -> str | None:
    """The id of the run, if this is a hit log."""
    opening = _opening(source)
    return str(opening["run_id"]) if opening.keys() >= _HIT_LOG_KEYS else None


def choose(sources: Sequence[Source]) -> tuple[list[Source], list[str]]:
    """Leave out hit logs, shorter copies of a report, and reports that an aggregate holds."""
    reports = sorted(filter(is_report, sources), key=lambda source: -source.path.stat().st_size)
    openings = [(report, _opening(report)) for report in reports]
    kept, warnings = [], []
    for source in sources:
        holder = _holder(source, openings)
        if holder is None:
            kept.append(source)
        else:
            warnings.append(f"Left out {source.path.name}: {holder.path.name} holds all of it.")
    return kept, warnings


def _holder(source: Source, reports: list[tuple[Source, dict[str, Any]]]) -> Source | None:
    """Another of the reports, largest first, that says everything this file does."""
    own = _opening(source)
    run = hit_log_run(source) or own.get("run")
    for report, opening in reports:
        if report is not source and _aggregates(opening, source, own):
            return report
    same_run = (report for report, opening in reports if run and opening.get("run") == run)
    largest = next(same_run, None)
    return None if largest is source else largest


def _aggregates(aggregate: dict[str, Any], source: Source, own: dict[str, Any]) -> bool:
    parts = aggregate.get("aggregation")
    if not isinstance(parts, list):
        return False
    written_as = own.get("transient.report_filename") or source.path
    names = {source.path.name.replace(".hitlog", ".report"), _file_name(written_as)}
    # A later run under the same prefix has the same file name, and is not in the aggregate.
    earlier = str(own.get("start_time", "")) <= str(aggregate.get("start_time", ""))
    return earlier and not names.isdisjoint(map(_file_name, parts))


def _file_name(path: object) -> str:
    return PureWindowsPath(str(path)).name  # Splits at either kind of slash.


def _opening(source: Source) -> dict[str, Any]:
    """The fields of the first two lines, which in a report are the settings and `init`."""
    fields: dict[str, Any] = {}
    for line in source.head.split(b"\n", 2)[:2]:
        with suppress(*MALFORMED):
            fields |= {**parse_json(line)}
    return fields
