from pathlib import Path

import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project
from adjudicate.cli.import_options import import_keywords
from adjudicate.files.options import ImportKeywords
from adjudicate.render.document import Remark
from adjudicate.views.importing import imported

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
@import_keywords
@json_option
def command(
    paths: tuple[Path, ...], name: str | None, options: ImportKeywords, as_json: bool
) -> None:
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
    runs = open_project().import_(*paths, name=name, **options)
    if as_json:
        output.print_json({**dict(runs[-1]), "runs": runs})
    output.tell(part for part in imported(runs) if isinstance(part, Remark) or not as_json)
