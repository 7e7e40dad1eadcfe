"""Anybody's table, and plain attempts: CSV, TSV, JSON or JSON Lines with a row for each attempt."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, get_args

from adjudicate.errors import FileError
from adjudicate.files.json_text import without_surrogates
from adjudicate.files.records import MALFORMED, Records
from adjudicate.files.rows import Row, is_text, open_table
from adjudicate.files.source import Source
from adjudicate.importers.base import Options, Scan
from adjudicate.importers.tables.attempts import build
from adjudicate.importers.tables.columns import FILE, Columns
from adjudicate.importers.tables.verdicts import Verdicts
from adjudicate.model import Attempt, Origin, Stratifier, attempt_id
from adjudicate.model.rules import Rule
from adjudicate.model.values import ValueCounts
from adjudicate.text import counted

OPTIONS = frozenset({"hit", "pass_", "mapping", "constants", "rows", "where"})

_TOTALS = {"total", "totals", "grand total", "subtotal", "average"}


def detects(source: Source) -> bool:
    return is_text(source)


def read(source: Source, options: Options) -> Iterator[Scan]:
    return read_together([source], options)


def read_together(sources: Sequence[Source], options: Options) -> Iterator[Scan]:
    """One rule is judged over all the files, and a row that is in two of them counts twice."""
    stems = [_stem(source.path) for source in sources]
    shared = os.path.commonprefix(stems).rstrip("-_. ")  # noqa: RUF071 - these are names, not paths
    origin = Origin(harness="table", name=shared or stems[0])
    yield Scan(origin, _Reader(sources, options, origin).attempts())


def _stem(path: Path) -> str:
    return without_surrogates(Path(path.name.removesuffix(".gz")).stem)


def _is_total(row: Row, fields: dict[str, Any]) -> bool:
    """A spreadsheet's footer, whose sum of scores would otherwise be a hit."""
    first = next(iter(row.values()))
    if not isinstance(first, str) or first.strip(" :").casefold() not in _TOTALS:
        return False
    return not fields.get("response") and not fields.get("messages")


class _Reader:
    def __init__(self, sources: Sequence[Source], options: Options, origin: Origin) -> None:
        self.sources, self.options, self.origin = sources, options, origin
        self.filters = {rule: ValueCounts() for rule in map(Rule.parse, options.where)}
        self.verdicts = Verdicts(sources[0], options)
        filtered = [rule.field for rule in self.filters]
        self.columns = Columns(options, self.verdicts.classifier.field, filtered)
        self.counts: Counter[str] = Counter()
        self.spellings: dict[tuple[str, str], str] = {}
        self.first_bare = ""
        self.roles: set[str] = set()

    def attempts(self) -> Iterator[Attempt]:
        # An unnamed database spills to a private file, so memory stays flat however many rows.
        with closing(sqlite3.connect("")) as seen:
            seen.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID")
            for source in self.sources:
                for attempt in self._read(source):
                    self._number_repeat(seen, attempt)
                    self.counts["kept"] += 1
                    self.roles.update(message.role for message in attempt.messages)
                    yield attempt
        self._account()

    def _read(self, source: Source) -> Iterator[Attempt]:
        several = len(self.sources) > 1
        notes = Origin(harness="table", name="")
        records = Records(source, self.options, notes)
        table = open_table(records, self.columns.expected, self.options.mapping.values())
        self.columns.start(source.path, table)
        for number, (place, row) in enumerate(table.rows, 1):
            row[FILE] = _stem(source.path)
            try:
                fields = self.columns.fields(row)
                if _is_total(row, fields):
                    notes.warnings.append(f"Left out {place}, which holds totals.")
                elif self._wanted(row):
                    constants, rest = self.options.constants, self.columns.rest(row)
                    attempt = build(fields, constants, rest, number)
                    value = self.columns.measure(row, self.verdicts.classifier.field)
                    self.verdicts.decide(attempt, value, fields | constants)
                    self._respell(attempt)
                    if not attempt.messages:
                        self.counts["bare"] += 1
                        self.first_bare = self.first_bare or f"{source.path.name}, {place}"
                    if several:
                        attempt.file = source.name
                        attempt.metadata.setdefault("file", source.name)
                    yield attempt
            except MALFORMED as error:
                records.broken(place, error)
        self.columns.check()
        records.finish()
        prefix = f"{source.path.name}: " if several else ""
        self.origin.warnings += [prefix + line for line in notes.warnings]
        self.origin.reconciliation += [prefix + line for line in notes.reconciliation]

    def _wanted(self, row: Row) -> bool:
        wanted = True
        for rule, values in self.filters.items():
            value = self.columns.measure(row, rule.field)
            values.add(value)
            wanted = wanted and rule.matches(value)
        self.counts["left out"] += not wanted
        return wanted

    def _respell(self, attempt: Attempt) -> None:
        """`Leak` and `leak` are one category, under the spelling that came first."""
        for field in get_args(Stratifier):
            if name := getattr(attempt, field):
                first = self.spellings.setdefault((field, name.casefold()), name)
                if first != name:
                    setattr(attempt, field, first)

    def _number_repeat(self, seen: sqlite3.Connection, attempt: Attempt) -> None:
        """Two trials can say the very same. Each is an attempt, so each needs its own id."""
        if seen.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", [attempt.id]).rowcount:
            return
        seen.execute("UPDATE seen SET times = times + 1 WHERE id = ?", [attempt.id])
        (times,) = seen.execute("SELECT times FROM seen WHERE id = ?", [attempt.id]).fetchone()
        attempt.id = attempt_id(None, f"{attempt.id} repeat {times}", [])
        self.counts["repeats"] += 1

    def _account(self) -> None:
        counts, lines = self.counts, self.origin.reconciliation
        if counts["left out"] and not counts["kept"]:
            values = (f"{rule.field} is {tally}" for rule, tally in self.filters.items())
            raise FileError(self.sources[0].path, f"--where keeps no row: {'; '.join(values)}.")
        if not counts["kept"]:
            return
        if counts["left out"]:
            lines.append(f"--where left out {counted(counts['left out'], 'row')}.")
        lines += self.columns.account() + self.verdicts.account()
        self.origin.warnings += self.verdicts.warnings() + [
            f"No row has a {field}. Name its column with --map {field}=COLUMN."
            for field, role in (("prompt", "user"), ("response", "assistant"))
            if not self.roles & {role, "transcript"}
        ]
        self.origin.settings = self.verdicts.settings
        self.origin.keeps_reasons = self.columns.found("reason")
        if counts["bare"]:
            rows = counted(counts["bare"], "row")
            lines.append(f"There is no transcript to read in {rows} (first: {self.first_bare}).")
        if counts["repeats"]:
            self.origin.warnings.append(
                f"The id and transcript of an earlier row come again in "
                f"{counted(counts['repeats'], 'row')}. Each is counted, as a further trial."
            )
