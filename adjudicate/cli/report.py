from pathlib import Path

import click

from adjudicate.analysis.report.contents import report
from adjudicate.cli.common import complete_runs, destination, json_option, open_store, output_option
from adjudicate.cli.output import note
from adjudicate.views.report.whole import render

_BY_SUFFIX = {".html": "html", ".htm": "html", ".json": "json"}


@click.command("report")
@click.argument("run_names", metavar="[RUN]...", nargs=-1, shell_complete=complete_runs)
@click.option(
    "--format",
    type=click.Choice(["md", "html", "json"]),
    help="[default: by the ending of the file's name, else md]",
)
@click.option(
    "--not-attempted",
    metavar="TEXT",
    multiple=True,
    help="Something that was left out, to be said in the opening paragraph. Repeatable.",
)
@click.option(
    "--no-transcripts",
    is_flag=True,
    help="Leave out transcripts, and the previews, reasons and rubrics that quote them.",
)
@output_option
@json_option
def command(
    run_names: tuple[str, ...],
    format: str | None,
    not_attempted: tuple[str, ...],
    no_transcripts: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """Write a report as Markdown, HTML or JSON.

    Over several runs each issue is counted once, and no rate is pooled.

    \b
    Examples:
      adjudicate report -o report.html
      adjudicate report october november --no-transcripts --not-attempted "voice input"
    """
    if as_json and format not in (None, "json"):
        raise click.UsageError(f"Give --json or --format {format}, not both.")
    by_name = _BY_SUFFIX.get(output.suffix.lower(), "md") if output else "md"
    with open_store() as store:
        runs = [store.runs.find(name) for name in run_names or [None]]
        with destination(store, output) as file:
            written = report(store, runs, not_attempted, transcripts=not no_transcripts)
            file.write(render(written, "json" if as_json else format or by_name))
    if output and output != Path("-"):
        note(f"Wrote {output}.")
