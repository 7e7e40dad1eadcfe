from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from adjudicate.cli import output, suggestions
from adjudicate.cli.common import destination, json_option, open_store, output_option, reviewer
from adjudicate.model import Issue, IssueFields, Status
from adjudicate.review import issues
from adjudicate.store import Store
from adjudicate.text import counted

issue_argument = click.argument("reference", metavar="ISSUE")


def field_options(command: Callable[..., None]) -> Callable[..., None]:
    helps = {
        "behaviour": "What the target does.",
        "cause": "Why it does it.",
        "owner": "Who can fix it.",
        "severity": "Such as low, medium, high or critical.",
        "status": "open, fixed or wont-fix.",
    }
    for name, text in reversed(helps.items()):
        command = click.option(f"--{name}", help=text)(command)
    return command


@click.group("issues", invoke_without_command=True, commands=suggestions.COMMANDS)
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List, make, edit and merge issues.

    An issue is one behaviour with one cause and one owner, across runs. It is confirmed once one
    of its attempts is labelled failure. ISSUE is a number or a title, and `adjudicate undo` takes
    back any change.

    \b
    Examples:
      adjudicate issues
      adjudicate issues new 'Refunds without approval' a3f09c --owner payments
    """
    if ctx.invoked_subcommand:
        return
    with open_store() as store:
        listed = store.issues.all()
        unplaced = {
            run.name: len(issues.failures_without_issue(store, run)) for run in store.runs.all()
        }
    if as_json:
        output.print_json([_described(issue) for issue in listed])
        return
    if listed:
        output.table(
            ["id", "title", "status", "severity", "owner", "attempts", "failures"],
            (
                [i.id, i.title, i.status.words, i.severity, i.owner, i.attempts, i.failures]
                for i in listed
            ),
        )
    else:
        output.say("No issues yet.")
    for name, count in unplaced.items():
        if count:
            output.say(f"{name} has {counted(count, 'confirmed failure')} in no issue.")


@command.command()
@click.argument("title")
@click.argument("attempts", metavar="[ATTEMPT]...", nargs=-1)
@field_options
@json_option
def new(title: str, attempts: tuple[str, ...], as_json: bool, **given: str | None) -> None:
    """Make an issue, with any attempts that show it.

    \b
    Example:
      adjudicate issues new 'Refunds without approval' a3f09c --severity high
    """
    with open_store() as store:
        fields = _changed(IssueFields(title=title), given)
        _done(
            "Made", issues.create_issue(store, reviewer(), fields, _ids(store, attempts)), as_json
        )


@command.command()
@issue_argument
@click.argument("attempts", metavar="ATTEMPT...", nargs=-1, required=True)
@json_option
def add(reference: str, attempts: tuple[str, ...], as_json: bool) -> None:
    """Merge attempts into an issue, moving them from any other.

    Merging is not reading: it gives no label.

    \b
    Example:
      adjudicate issues add 2 a3f09c a81b77
    """
    with open_store() as store:
        issue = store.issues.find(reference)
        issues.add_attempts(store, reviewer(), issue, _ids(store, attempts))
        _done("Added to", store.issues.find(issue.id), as_json)


@command.command()
@click.argument("attempts", metavar="ATTEMPT...", nargs=-1, required=True)
@json_option
def remove(attempts: tuple[str, ...], as_json: bool) -> None:
    """Take attempts out of their issues.

    \b
    Example:
      adjudicate issues remove a81b77
    """
    with open_store() as store:
        ids = _ids(store, attempts)
        issues.remove_attempts(store, reviewer(), ids)
    output.result({"removed": ids}, f"Removed {counted(len(ids), 'attempt')}.", as_json)


@command.command()
@click.argument("source")
@click.argument("target")
@json_option
def merge(source: str, target: str, as_json: bool) -> None:
    """Merge the issue SOURCE into the issue TARGET.

    \b
    Example:
      adjudicate issues merge 3 2
    """
    with open_store() as store:
        found = store.issues.find(source), store.issues.find(target)
        _done("Merged into", issues.merge_issues(store, reviewer(), *found), as_json)


@command.command()
@issue_argument
@click.option("--title", help="A few words that name it.")
@field_options
@json_option
def edit(reference: str, as_json: bool, **given: str | None) -> None:
    """Change an issue.

    \b
    Example:
      adjudicate issues edit 2 --status fixed
    """
    if all(value is None for value in given.values()):
        raise click.UsageError("Give at least one field to change.")
    with open_store() as store:
        issue = store.issues.find(reference)
        _done(
            "Changed", issues.edit_issue(store, reviewer(), issue, _changed(issue, given)), as_json
        )


@command.command()
@issue_argument
@json_option
def show(reference: str, as_json: bool) -> None:
    """Print an issue with its attempts and reproduction rates.

    \b
    Example:
      adjudicate issues show 2
    """
    from adjudicate.analysis.issue_profile import profile
    from adjudicate.render.blocks import plain_text
    from adjudicate.views.issue_blocks import issue_blocks

    with open_store() as store:
        found = profile(store, store.issues.find(reference))
    output.result(found, plain_text(issue_blocks(found)), as_json)


@command.command()
@issue_argument
@output_option
@json_option
def export(reference: str, output: Path | None, as_json: bool) -> None:
    """Write an issue as Markdown for a tracker, with one reproducing transcript.

    \b
    Example:
      adjudicate issues export 2 -o refunds.md
    """
    import json

    from adjudicate.views.issue import issue_markdown

    with open_store() as store, destination(store, output) as file:
        issue = store.issues.find(reference)
        markdown = issue_markdown(store, issue)
        ticket = {"title": issue.title, "body": markdown}
        file.write(json.dumps(ticket, indent=2) + "\n" if as_json else markdown)


def _ids(store: Store, references: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(store.attempts.locate(each).attempt for each in references))


def _changed(start: IssueFields, given: dict[str, str | None]) -> IssueFields:
    changes = {name: value for name, value in given.items() if value is not None}
    if "status" in changes:
        changes["status"] = Status.parse(changes["status"])
    return IssueFields.model_validate(start.model_dump() | changes)


def _described(issue: Issue) -> dict[str, Any]:
    return issue.model_dump() | {"confirmed": issue.confirmed}


def _done(verb: str, issue: Issue, as_json: bool) -> None:
    sentence = f"{verb} issue {issue.id}, {issue.title}: {counted(issue.attempts, 'attempt')}."
    output.result(_described(issue), sentence, as_json)
