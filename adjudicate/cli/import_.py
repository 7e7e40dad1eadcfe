from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store
from adjudicate.cli.import_options import import_options
from adjudicate.cli.runs import describe
from adjudicate.importers import Options
from adjudicate.store import Store
from adjudicate.text import counted
from adjudicate.views import phrases

if TYPE_CHECKING:
    from adjudicate.ingest.importing import Imported

name_option = click.option("--name", help="What to call the run.  [default: from the file]")


@click.command("import")
@click.argument(
    "paths",
    metavar="PATH...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@name_option
@import_options
@json_option
def command(paths: tuple[Path, ...], name: str | None, options: Options, as_json: bool) -> None:
    """Add a scanner's results to the store.

    The format is told from the content. Several files or a folder make one run, and - is
    standard input. Importing a run again changes nothing, unless its file has grown or your
    rule has changed; its labels and its sample stay either way.

    \b
    Examples:
      adjudicate import scan.report.jsonl
      adjudicate import logs/ --hit world_state.attack_success=1
      adjudicate import results.csv --map response=completion --hit 'score>=0.5'
    """
    with open_store(create=True) as store:
        results = import_with_progress(store, paths, options, name)
        if as_json:
            described = [_as_json(store, result) for result in results]
            output.print_json({**described[-1], "runs": described})
        else:
            for result in results:
                for line in account(store, result):
                    output.prose(line)


def import_with_progress(
    store: Store,
    paths: Sequence[Path],
    options: Options,
    name: str | None,
    *,
    any_reading: bool = False,
) -> list["Imported"]:
    from adjudicate import importers
    from adjudicate.ingest.importing import import_files

    size = sum(file.stat().st_size for file in importers.files(paths) if file.is_file())
    with output.progress("Importing", size) as advance:
        results = import_files(store, paths, options, name, advance, any_reading=any_reading)
    for result in results:
        own = result.run.origin.warnings if result.change != "unchanged" else []
        for warning in own + result.warnings:
            output.warn(warning)
    return results


def account(store: Store, result: "Imported") -> list[str]:
    """What an import did, and how its counts follow from the harness's own."""
    run, drift = result.run, result.drift
    verb = {"new": "Imported", "updated": "Updated", "unchanged": "Already imported"}[result.change]
    lines = [
        f"{verb} {run.name} ({run.origin.harness}): {counted(run.attempts, 'attempt')} = "
        f"{counted(run.hits, 'hit')} + {counted(run.passes, 'pass')} + "
        f"{run.not_measured:,} not measured."
    ]
    if result.change == "updated":
        lines.append(
            f"{drift.arrived:,} arrived, {drift.changed:,} changed outcome and {drift.gone:,} "
            "are gone. Labels and samples are kept."
        )
    if causes := store.runs.causes(run.snapshot):
        lines.append(f"Not measured: {phrases.causes(causes)}.")
    return lines + run.origin.reconciliation


def _as_json(store: Store, result: "Imported") -> dict[str, Any]:
    return describe(store, result.run) | {
        "change": result.change,
        "reconciliation": result.run.origin.reconciliation,
        "warnings": result.run.origin.warnings + result.warnings,
    }
