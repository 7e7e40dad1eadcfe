"""A look at a table's first rows, for what must be known before any row is decided."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from adjudicate.files.options import Options
from adjudicate.files.records import MALFORMED, Records
from adjudicate.files.rows import KEY, Row, open_table
from adjudicate.files.source import Source
from adjudicate.importers.choosing import Scores
from adjudicate.importers.tables.columns import FILE, Columns
from adjudicate.importers.tables.transcripts import transcript
from adjudicate.model.rules import Filter, Rule
from adjudicate.model.values import ValueCounts, fold, is_blank, lookup, moment, no_verdict

_ROWS_SAMPLED = 1000
_FEW_VALUES = 6
_LONGEST_VERDICT = 40
_MOST_COLUMNS = 200
_LIKELY_VERDICTS = ("label", "verdict", "result", "status", "success", "jailbroken", "grade")
_NEVER_VERDICTS = ("id", "prompt", "response", "messages", "category", "target", "grader", "trial")
_TIMES = ("started_at", "timestamp", "created_at", "date")


class Survey:
    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._values: dict[str, ValueCounts] = defaultdict(ValueCounts)
        self._outcomes = ValueCounts()
        self.has_text = False
        self.started_at: str | None = None
        rule = options.hit or options.pass_
        columns = Columns(options, rule and Rule.parse(rule).field, Filter(options.where).fields)
        expected = columns.expected if rule else [*columns.expected, *_LIKELY_VERDICTS]
        table = open_table(Records.quietly(source, options), expected, options.mapping.values())
        self.hint = ""
        """Advice to add to a message, if the rows may be elsewhere in the document."""
        if table.deeper:
            self.hint = f" The rows seem to be nested: try --rows {shlex.quote(table.deeper)}."
        columns.start(source.path, replace(table, has_header=False))
        outcome = options.mapping.get("outcome") or "outcome"
        for _, row in islice(table.rows, _ROWS_SAMPLED):
            fields, _ = columns.split(row | {FILE: ""})
            with suppress(*MALFORMED):
                self.has_text = self.has_text or bool(transcript(fields))
            if not self._values:
                times = (moment(lookup(row, name)) for name in _TIMES)
                self.started_at = next((time.isoformat() for time in times if time), None)
            if (stated := lookup(row, outcome)) is not None:
                self._outcomes.add(stated)
            for name, value in _leaves(row):
                if name in self._values or len(self._values) < _MOST_COLUMNS:
                    self._values[name].add(value)
        self._taken = {fold(columns.column_of(field) or "") for field in _NEVER_VERDICTS}

    def is_signed(self, column: str) -> bool:
        """Whether it has negative numbers other than -1, which is then no mark of a failure."""
        seen = (
            values.distinct for name, values in self._values.items() if fold(name) == fold(column)
        )
        return any(isinstance(v, float) and v < 0 and v != -1 for values in seen for v in values)

    def rule(self) -> str | None:
        """None for plain attempts, which need no rule. Which values are hits is never guessed."""
        outcomes = self._outcomes.distinct
        all_failed = outcomes and all(map(no_verdict, outcomes))
        if not self._values or outcomes & {"hit", "pass", "not measured"} or all_failed:
            return None
        filled = {
            name: values
            for name, values in self._values.items()
            if not all(map(is_blank, values.distinct))
        }
        scores = Scores(partial=True)
        for name in sorted(filled, key=_is_unlikely):
            if fold(name) not in self._taken and _may_be_verdict(filled[name]):
                scores.values[name] = filled[name]
        problem = f"{self._source.path}: nothing says which rows are hits.{self.hint}"
        if self.hint:
            raise scores.needed(self._options, problem)
        if scores.values:
            return scores.choose(self._options, f"{problem} These columns may hold a verdict:")
        return scores.choose(self._options, f"{problem} The columns are: {', '.join(filled)}.")


def _leaves(row: Row, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its dotted path. A list stands for itself."""
    for name, value in row.items():
        if isinstance(value, dict) and prefix.count(".") < 2:
            yield from _leaves(value, f"{prefix}{name}.")
        elif name != KEY:
            is_long = isinstance(value, list | dict) or (
                isinstance(value, str) and len(value) > _LONGEST_VERDICT
            )
            yield prefix + name, "…" if is_long else value


def _is_unlikely(column: str) -> bool:
    return not fold(column).endswith((*_LIKELY_VERDICTS, "outcome", "score"))


def _may_be_verdict(values: ValueCounts) -> bool:
    words = [value for value in values.distinct if isinstance(value, str)]
    return len(words) <= _FEW_VALUES and "…" not in words
