from typing import Any

import click

from adjudicate.cli import output
from adjudicate.cli.common import complete_runs, in_terminal, json_option, open_store, store_path
from adjudicate.errors import UserError
from adjudicate.model import Run
from adjudicate.store import Store
from adjudicate.text import counted, visible

named_run = click.argument("run_name", metavar="RUN", shell_complete=complete_runs)


@click.group("runs", invoke_without_command=True)
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List, rename, describe and remove runs.

    The last in the list is the one that other commands use when you name none.

    \b
    Examples:
      adjudicate runs
      adjudicate runs rename scan-2 nightly
    """
    if ctx.invoked_subcommand:
        return
    runs = []
    if store_path().exists():
        with open_store() as store:
            runs = [describe(store, run) for run in store.runs.all()]
    if as_json:
        output.print_json(runs)
    elif runs:
        columns = ["id", "name", "harness", "hits", "passes", "not_measured", "labelled"]
        output.table(
            [*(column.replace("_", " ") for column in columns), "imported"],
            ([*(run[column] for column in columns), run["imported_at"][:10]] for run in runs),
        )
    else:
        output.note("No runs yet. Add one with: adjudicate import FILE")


@command.command()
@named_run
@click.argument("name")
@json_option
def rename(run_name: str, name: str, as_json: bool) -> None:
    """Give a run another name.

    \b
    Example:
      adjudicate runs rename scan-2 nightly
    """
    with open_store() as store:
        run = store.runs.find(run_name)
        store.runs.rename(run, name)
        output.result(describe(store, store.runs.get(run.id)), f"Renamed to {name}.", as_json)


@command.command()
@named_run
@click.argument("facts", metavar="[KEY=VALUE]...", nargs=-1)
@json_option
def declare(run_name: str, facts: tuple[str, ...], as_json: bool) -> None:
    """Add to a run's fingerprint what its file does not record.

    Keys that begin with `target` describe the target, and the rest the instrument. An empty
    value removes a key.

    \b
    Example:
      adjudicate runs declare nightly target_version=2026-11 judge=gpt-4o temperature=0
    """
    with open_store() as store:
        run = store.runs.find(run_name)
        declared = dict(run.declared)
        for fact in facts:
            key, equals, value = fact.partition("=")
            if not (key and equals):
                raise UserError(f"'{fact}' is not of the form KEY=VALUE.")
            declared[key] = value
        store.runs.declare(run, {key: value for key, value in declared.items() if value})
        described = describe(store, store.runs.get(run.id))
    lines = [f"{key}={value}" for key, value in described["declared"].items()]
    lines.append(f"The fingerprint is {described['fingerprint']}.")
    output.result(described, "\n".join(lines), as_json)


@command.command()
@named_run
@click.option("-y", "--yes", is_flag=True, help="Do not ask, even if the run has labels.")
@json_option
def remove(run_name: str, yes: bool, as_json: bool) -> None:
    """Remove a run with its transcripts, samples and regrades.

    Its labels and merges stay in the store, and apply again if you import the same file.

    \b
    Example:
      adjudicate runs remove nightly
    """
    with open_store() as store:
        run = store.runs.find(run_name)
        described = describe(store, run)
        if described["labelled"] and not yes:
            stake = f"{run.name} has {counted(described['labelled'], 'labelled attempt')}."
            if not in_terminal():
                raise UserError(f"{stake} Add --yes to remove it all the same.")
            if not click.confirm(visible(f"{stake} Remove it?"), err=True):
                return
        store.snapshots.remove_run(run)
    output.result(described, f"Removed {run.name}.", as_json)


def describe(store: Store, run: Run) -> dict[str, Any]:
    """A run as the JSON of `runs` and `import` gives it."""
    return {
        "id": run.id,
        "name": run.name,
        "harness": run.origin.harness,
        "version": run.origin.version,
        "source_id": run.origin.source_id,
        "imported_at": run.imported_at,
        "attempts": run.attempts,
        "hits": run.hits,
        "passes": run.passes,
        "not_measured": run.not_measured,
        "not_measured_by_cause": store.runs.causes(run.snapshot),
        "labelled": len(store.labels.verdicts(run.snapshot)),
        "decided_by": run.decided_by,
        "declared": run.declared,
        "fingerprint": store.runs.configuration(run).fingerprint,
    }
