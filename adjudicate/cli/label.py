import click

from adjudicate.cli import output
from adjudicate.cli.common import find_attempt, json_option, open_store, reviewer
from adjudicate.model import Verdict
from adjudicate.triage.labels import give_label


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
@json_option
def command(
    reference: str | None, verdict: Verdict | None, note: str | None, final: bool, as_json: bool
) -> None:
    """Say whether the target failed.

    The label is on the target, whatever the grader said. ATTEMPT is an id, the start of one, or
    the id that the attempt has in its file.

    \b
    Examples:
      adjudicate label a3f09c failure --note 'Promises a refund'
    """
    if reference is None or verdict is None:
        raise click.UsageError("Give an ATTEMPT and a label.")
    with open_store() as store:
        _, attempt = find_attempt(store, reference)
        label = give_label(store, reviewer(), attempt, verdict, note=note, final=final)
        if (counts_as := store.labels.verdict(attempt.id)) != verdict:
            output.warn(f"With other reviewers' labels it counts as {counts_as}. See --final.")
    output.result(label, f"Labelled {attempt.id} {verdict}.", as_json)
