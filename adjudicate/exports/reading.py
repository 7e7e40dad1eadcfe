"""A file of labels as rows, whether it is a table or another store."""

from pathlib import Path

from pydantic_core import to_jsonable_python

from adjudicate import importers
from adjudicate.errors import FileError
from adjudicate.exports.labels import record
from adjudicate.exports.selection import Filters, Selection
from adjudicate.review.exchange.label_rows import COLUMNS, Table
from adjudicate.store import Store
from adjudicate.store.opening import is_store


def label_table(store: Store, path: Path) -> Table:
    if path.is_file() and path.samefile(store.path):
        raise FileError(path, "this is the store itself. Name the other one with --db.")
    return _from_store(path) if is_store(path) else importers.read_rows(path, COLUMNS)


def _from_store(path: Path) -> Table:
    """The rows that an export of each of its runs would have."""
    with Store.open(path) as other:
        rows = [
            (f"run {run.name}", to_jsonable_python(record(entry), inf_nan_mode="null"))
            for run in other.runs.all()
            for entry in Selection(other, run, Filters(unlabelled=True))
        ]
    if not rows:
        raise FileError(path, "this store has no labels.")
    return rows
