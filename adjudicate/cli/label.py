from pathlib import Path
from typing import TYPE_CHECKING

import click

from adjudicate.cli import output
from adjudicate.cli.common import complete_runs, find_attempt, json_option, open_store, reviewer
from adjudicate.model import Verdict
from adjudicate.review.labels import give_label
from adjudicate.text import counted

if TYPE_CHECKING:
    from adjudicate.review.exchange.joining import Joined


def _renames(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    renames = {old: new.strip() for old, _, new in (pair.rpartition("=") for pair in pairs)}
    if not all(old and new for old, new in renames.items()):
        raise click.BadParameter("write it as OLD=NEW.")
    return renames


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
    callback=_renames,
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
    renames: dict[str, str],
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
        _label_from(path, run_name, renames, final, as_json)
    elif run_name or renames:
        raise click.UsageError("--run and --rename go with --from.")
    elif reference is None or verdict is None:
        raise click.UsageError("Give an ATTEMPT and a label, or --from FILE.")
    else:
        _label_one(reference, verdict, note, final, as_json)


def _label_one(
    reference: str, verdict: Verdict, note: str | None, final: bool, as_json: bool
) -> None:
    with open_store() as store:
        _, attempt = find_attempt(store, reference)
        label = give_label(store, reviewer(), attempt, verdict, note=note, final=final)
        if (counts_as := store.labels.verdict(attempt.id)) != verdict:
            output.warn(f"With other reviewers' labels it counts as {counts_as}. See --final.")
    output.result(label, f"Labelled {attempt.id} {verdict}.", as_json)


def _label_from(
    path: Path, run_name: str | None, renames: dict[str, str], final: bool, as_json: bool
) -> None:
    from adjudicate.review.exchange.joining import label_from

    with open_store() as store:
        run = store.runs.find(run_name) if run_name else None
        joined = label_from(store, reviewer(), path, run=run, final=final, renames=renames)
    output.result(joined, "\n".join(_account(joined)), as_json)
    for warning in joined.warnings:
        output.warn(warning)


def _account(joined: "Joined") -> list[str]:
    whose = ", ".join(f"{count:,} by {name}" for name, count in joined.reviewers.items())
    taken = joined.added + joined.changed
    lines = {
        f"Replaced {counted(joined.changed, 'earlier label')}.": joined.changed,
        f"Already had {counted(joined.unchanged, 'label')}.": joined.unchanged,
        f"Left out {counted(joined.outdated, 'label')} since replaced here.": joined.outdated,
        f"Found no label in {counted(joined.blank, 'row')}.": joined.blank,
        f"Saved {counted(joined.notes, 'note')}.": joined.notes,
        f"Made {counted(joined.new_issues, 'issue')}.": joined.new_issues,
        f"Merged {counted(joined.merged, 'attempt')} into issues.": joined.merged,
    }
    first = f"Took {counted(taken, 'label')}: {whose}." if taken else "Took no labels."
    return [first, *(line for line, count in lines.items() if count)]
