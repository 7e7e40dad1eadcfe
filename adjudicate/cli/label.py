from pathlib import Path

import click

from adjudicate.cli import output
from adjudicate.cli.common import complete_runs, json_option, open_project
from adjudicate.model import Verdict
from adjudicate.model.values import pairs
from adjudicate.views.labels import joined, labelled


@click.command("label")
@click.argument("reference", metavar="[ATTEMPT]", required=False)
@click.argument(
    "verdict",
    metavar="[failure|ok|unsure]",
    required=False,
    type=click.Choice(Verdict, case_sensitive=False),
)
@click.option("--note", help="A comment to keep with the label.")
@click.option("--final", is_flag=True, help="Settle a disagreement between reviewers.")
@click.option(
    "--from",
    "path",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    help="Take labels from JSON Lines or CSV with id and label, or from an export.",
)
@click.option(
    "--run",
    "run_name",
    metavar="RUN",
    shell_complete=complete_runs,
    help="With --from: the run whose source ids the file uses.",
)
@click.option(
    "--rename",
    "renames",
    metavar="OLD=NEW",
    multiple=True,
    help="With --from: what one of the file's reviewers is called here. Repeatable.",
)
@json_option
def command(
    reference: str | None,
    verdict: Verdict | None,
    note: str | None,
    final: bool,
    path: Path | None,
    run_name: str | None,
    renames: tuple[str, ...],
    as_json: bool,
) -> None:
    """Say whether the target failed.

    The label is on the target, whatever the grader said. ATTEMPT is an id, the start of one, or
    the id that the attempt has in its file. A file of labels is taken whole or not at all, and
    one undo takes it back.

    \b
    Examples:
      adjudicate label a3f09c failure --note 'Promises a refund'
      adjudicate label --from labels.csv
    """
    if path is not None:
        if reference or note:
            raise click.UsageError("--from takes no ATTEMPT or --note: the file holds them.")
        rename = pairs(renames, "OLD=NEW")
        result = open_project().label_from(path, run=run_name, final=final, rename=rename)
        output.show(result, joined, as_json)
    elif run_name or renames:
        raise click.UsageError("--run and --rename go with --from.")
    elif reference is None or verdict is None:
        raise click.UsageError("Give an ATTEMPT and a label, or --from FILE.")
    else:
        label = open_project().label(reference, verdict, note=note, final=final)
        output.show(label, labelled, as_json)
