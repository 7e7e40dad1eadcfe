import click

from adjudicate.cli import output
from adjudicate.cli.common import find_attempt, json_option, open_store
from adjudicate.views.attempt import attempt_text


@click.command("show")
@click.argument("reference", metavar="ATTEMPT")
@json_option
def command(reference: str, as_json: bool) -> None:
    """Print one attempt with its grades and labels.

    ATTEMPT is an id, the start of one, or the id that the attempt has in its file.

    \b
    Examples:
      adjudicate show a3f09c | less
      adjudicate show a3f09c --json
    """
    with open_store() as store:
        run, attempt = find_attempt(store, reference)
        labels = store.labels.on(attempt.id)
        issue_id = store.issues.of(attempt.id)
        if as_json:
            verdict = store.labels.verdict(attempt.id)
            review = {"run": run.name, "label": verdict, "labels": labels, "issue": issue_id}
            output.print_json(attempt.model_dump() | review)
        else:
            output.say(attempt_text(run, attempt, labels))
            if issue_id:
                output.say(f"In issue {issue_id}: {store.issues.title(issue_id)}")
