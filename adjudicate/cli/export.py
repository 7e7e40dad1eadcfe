from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

import click

from adjudicate.cli.common import destination, open_store, output_option, run_argument
from adjudicate.cli.output import note
from adjudicate.errors import FileError, UserError
from adjudicate.exports import labels, promptfoo, pyrit, scout, spreadsheet
from adjudicate.exports.selection import Filters, Item, Selection
from adjudicate.grading.base import read_text
from adjudicate.model import Verdict
from adjudicate.model.split import DEFAULT_SEED, Side
from adjudicate.text import counted


class _Format(NamedTuple):
    write: Callable[[Selection, TextIO], None]
    objection: Callable[[Item], str | None] = lambda _: None


_OWN_FORMATS = {
    "jsonl": _Format(labels.write_lines),
    "csv": _Format(spreadsheet.write),
    "json": _Format(labels.write_list),
}
_FORMATS = _OWN_FORMATS | {
    "promptfoo": _Format(promptfoo.write, promptfoo.objection),
    "pyrit": _Format(pyrit.write, pyrit.objection),
    "scout": _Format(scout.write, scout.objection),
}


@click.command("export")
@run_argument
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(_FORMATS), case_sensitive=False),
    help="[default: csv or json by the extension of -o, else jsonl]",
)
@output_option
@click.option("--disagreements", is_flag=True, help="Only false hits and missed failures.")
@click.option("--reviewer", metavar="NAME", help="Only this reviewer's labels.")
@click.option(
    "--label",
    "verdicts",
    type=click.Choice(Verdict, case_sensitive=False),
    multiple=True,
    help="Only attempts with this label. Repeatable.",
)
@click.option("--split", type=click.Choice(["dev", "test"]), help="Only this half of the payloads.")
@click.option(
    "--split-seed", default=DEFAULT_SEED, show_default=True, help="Decides which half is which."
)
@click.option(
    "--unlabelled", is_flag=True, help="Also attempts that are drawn or merged, and have no label."
)
@click.option(
    "--rubric",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="For promptfoo: test this file's rubric, in place of the original checks.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def command(
    run_name: str | None,
    format_name: str | None,
    output: Path | None,
    disagreements: bool,
    reviewer: str | None,
    verdicts: tuple[Verdict, ...],
    split: Side | None,
    split_seed: int,
    unlabelled: bool,
    rubric: Path | None,
    as_json: bool,
) -> None:
    """Write the labels out, for you or for a harness.

    jsonl, json and csv hold each labelled attempt with its weight, and `label --from` reads them
    back. promptfoo, pyrit and scout are files with which those tools test a grader.

    \b
    Examples:
      adjudicate export -o labels.jsonl
      adjudicate export nightly --disagreements -o wrong.csv
      adjudicate export --format promptfoo --split dev -o fixtures.json
    """
    name = _format_name(format_name, output, as_json)
    if unlabelled and name not in _OWN_FORMATS:
        raise click.UsageError(f"A {name} file needs a label on every attempt: drop --unlabelled.")
    form = _with_rubric(name, rubric) if rubric else _FORMATS[name]
    filters = Filters(disagreements, reviewer, verdicts, split, split_seed, unlabelled)
    with open_store() as store:
        run = store.runs.find(run_name)
        if name not in _OWN_FORMATS:
            _check_not_empty(Selection(store, run, filters, form.objection), name)
        selection = Selection(store, run, filters, form.objection)
        with destination(store, output) as file:
            form.write(selection, file)
    where = f" to {output}" if output and output != Path("-") else ""
    note(f"Wrote {counted(selection.count, 'attempt')} of {run.name}{where}.")
    for line in selection.account():
        note(line)
    if selection.weights_caveat and name in _OWN_FORMATS:
        note(selection.weights_caveat)


def _format_name(named: str | None, output: Path | None, as_json: bool) -> str:
    if as_json and named not in (None, "json", "jsonl"):
        raise click.UsageError(f"--json and --format {named} ask for different things.")
    if as_json:
        return "json"
    extension = output.suffix.lower().removeprefix(".") if output else ""
    return named or (extension if extension in _OWN_FORMATS else "jsonl")


def _with_rubric(name: str, path: Path) -> _Format:
    if name != "promptfoo":
        raise click.UsageError("--rubric goes with --format promptfoo.")
    if not (rubric := read_text(path).strip()):
        raise FileError(path, "the rubric is empty.")
    return _Format(
        partial(promptfoo.write, rubric=rubric), partial(promptfoo.objection, rubric=rubric)
    )


def _check_not_empty(selection: Selection, name: str) -> None:
    """A harness would report success on no fixtures."""
    if not any(selection):
        reasons = selection.account() or ["The run has no labels yet."]
        raise UserError("\n".join([f"There is nothing for {name} to load.", *reasons]))
