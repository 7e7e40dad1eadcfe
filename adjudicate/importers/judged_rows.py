"""A table of verdicts on attempts that are already stored, read with the flags of `import`."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from adjudicate.errors import FileError
from adjudicate.files import archives, workbook
from adjudicate.files.kinds import Kind, foreign
from adjudicate.files.options import Options
from adjudicate.files.paths import files, rereadable, standing_in
from adjudicate.files.records import BrokenRecord, Records
from adjudicate.files.rows import KEY, Row, has_columns, is_table, open_table
from adjudicate.files.source import Source
from adjudicate.importers.tables.columns import check_fields, with_decimal_point
from adjudicate.importers.tables.verdicts import graded
from adjudicate.model import Grade, Origin
from adjudicate.model.rules import Classifier, Filter
from adjudicate.model.values import AmbiguousNumber, column_name, lookup
from adjudicate.text import listed

_MISSING = object()


class JudgedRow(NamedTuple):
    place: str
    cells: Row
    """By column, in lower case with underscores, and by field for `--map` and `--set`."""
    grade: Grade | None
    """What the rules make of the row, if there are any."""


def read(
    path: Path, fields: Collection[str], options: Options, warn: Callable[[str], None] | None
) -> Iterator[JudgedRow]:
    check_fields(options, fields, fields)
    origin = Origin(harness="table", name="")
    with ExitStack() as stack:
        source = _table_in(stack.enter_context(rereadable(path)), fields, options, stack)
        if not source.head.strip():
            return
        records = Records(source, options, origin)
        try:
            yield from _rows(records, fields)
        except BrokenRecord as error:
            raise FileError(source.path, f"{error.problem}.", error.place) from error
        if records.was_cut_short:
            raise FileError(source.path, "its last record is cut short.")
        records.finish()
    if warn:
        for remark in origin.warnings:
            warn(remark)


def _table_in(path: Path, fields: Collection[str], options: Options, stack: ExitStack) -> Source:
    source = Source(path, encoding=options.encoding, sheet=options.sheet)
    if source.kind is Kind.ZIP or (source.is_packed and source.kind is not Kind.TEXT):
        archives.unpack(path, copy := stack.enter_context(standing_in(path, "unpacked")))
        if len(inside := files([copy])) != 1:
            raise FileError(path, "the archive must hold one table, and nothing else.")
        source = Source(inside[0], encoding=options.encoding, sheet=options.sheet)
    if source.kind is Kind.WORKBOOK and not options.sheet:
        sheets = [Source(source.path, sheet=name) for name in workbook.sheet_names(source.path)]
        columns = [options.mapping.get(field, field) for field in fields]
        named = [sum(has_columns(sheet, [column]) for column in columns) for sheet in sheets]
        best = [sheet for sheet, count in zip(sheets, named, strict=True) if count == max(named)]
        source = best[0] if len(best) == 1 else source
    if source.head.strip() and not is_table(source):
        what = f" It is {said}." if (said := foreign(source.head)) else ""
        raise FileError(source.path, f"not a table in CSV, JSON Lines or a workbook.{what}")
    return source


def _rows(records: Records, fields: Collection[str]) -> Iterator[JudgedRow]:
    options, origin = records.options, records.origin
    where = Filter(options.where)
    rules = Classifier(options.hit, options.pass_) if options.hit or options.pass_ else None
    named = [
        *filter(None, options.mapping.values()),
        *where.fields,
        *([rules.field] if rules else []),
    ]
    table = open_table(records, [*fields, *named])
    unseen, kept = set(named), 0
    columns: Row = {}

    def measure(path: str) -> Any:
        return with_decimal_point(lookup(both, path), table)

    for place, row in table.rows:
        cells = {column_name(name): row[name] for name in row if name != KEY}
        columns |= dict.fromkeys(cells if unseen else ())
        cells |= {
            field: lookup(row, path) if path else None for field, path in options.mapping.items()
        }
        cells |= options.constants
        both = cells | row
        unseen = {path for path in unseen if lookup(both, path, _MISSING) is _MISSING}
        try:
            if where.keeps(measure):
                kept += 1
                yield JudgedRow(
                    place, cells, graded(rules, measure(rules.field)) if rules else None
                )
        except AmbiguousNumber as error:
            records.broken(place, error)
    if unseen and columns:
        cause = f"there is no column '{min(unseen)}'. The columns are: {listed(columns, 40)}."
        raise FileError(records.source.path, cause)
    if where.left_out and not kept:
        raise FileError(records.source.path, f"--where keeps no row: {where.describe()}.")
    origin.warnings += where.cautions() if kept else []
    if rules:
        origin.warnings += rules.finish() + rules.cautions()
