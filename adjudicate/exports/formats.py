"""The formats by name, and writing a selection in one of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from adjudicate.errors import UserError
from adjudicate.exports import labels, promptfoo, pyrit, scout, spreadsheet
from adjudicate.exports.selection import Filters, Objection, Selection
from adjudicate.files.writing import writing
from adjudicate.model import Run
from adjudicate.model.export import Exported, ExportFormat
from adjudicate.store import Store
from adjudicate.views.export import left_out


class Writer(NamedTuple):
    write: Callable[[Selection, TextIO], None]
    objection: Objection | None = None
    """A harness's format cannot hold every attempt. Our own have no objection to any."""


_WRITERS = {
    ExportFormat.JSONL: Writer(labels.write_lines),
    ExportFormat.CSV: Writer(spreadsheet.write),
    ExportFormat.JSON: Writer(labels.write_list),
    ExportFormat.PROMPTFOO: Writer(promptfoo.write, promptfoo.objection),
    ExportFormat.PYRIT: Writer(pyrit.write, pyrit.objection),
    ExportFormat.SCOUT: Writer(scout.write, scout.objection),
}


def export(
    store: Store,
    run: Run,
    output: Path | TextIO,
    named: ExportFormat | None,
    filters: Filters,
    rubric: str | None = None,
) -> Exported:
    name = named or _by_ending(output)
    write, objection = _with_rubric(name, rubric) if rubric else _WRITERS[name]
    if objection:
        _check_fixtures(Selection(store, run, filters, objection), name)
    selection = Selection(store, run, filters, objection)
    if isinstance(output, Path):
        with writing(output, store.protected_files()) as file:
            write(selection, file)
    else:
        write(selection, output)
    return Exported(
        run=run.name,
        format=name,
        path=str(output) if isinstance(output, Path) else None,
        attempts=selection.count,
        left_out=selection.left_out,
        remarks=selection.remarks,
        weights_caveat=None if objection else selection.weights_caveat,
    )


def _by_ending(output: Path | TextIO) -> ExportFormat:
    ending = output.suffix.lower().removeprefix(".") if isinstance(output, Path) else ""
    return ExportFormat(ending if ending in ("csv", "json") else "jsonl")


def _with_rubric(name: ExportFormat, rubric: str) -> Writer:
    if name is not ExportFormat.PROMPTFOO:
        raise UserError("--rubric goes with --format promptfoo.")
    return Writer(
        partial(promptfoo.write, rubric=rubric), partial(promptfoo.objection, rubric=rubric)
    )


def _check_fixtures(selection: Selection, name: ExportFormat) -> None:
    if selection.filters.unlabelled:
        raise UserError(f"A {name} file needs a label on every attempt: drop --unlabelled.")
    # A harness would report success on no fixtures.
    if not any(selection):
        reasons = left_out(selection.left_out) or ["The run has no labels yet."]
        raise UserError("\n".join([f"There is nothing for {name} to load.", *reasons]))
