from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from adjudicate.cli import output
from adjudicate.cli.common import complete_runs, in_terminal, open_project
from adjudicate.cli.import_ import name_option
from adjudicate.cli.import_options import import_keywords
from adjudicate.cli.sample import sample_options
from adjudicate.errors import UserError
from adjudicate.files.options import ImportKeywords
from adjudicate.model.sample import Request
from adjudicate.project.base import RunName
from adjudicate.project.project import Project
from adjudicate.project.session import QueueName
from adjudicate.render.document import Remark
from adjudicate.views.importing import imported

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

blind_option = click.option("--blind", is_flag=True, help="Hide each grade until your label is in.")


def _complete(
    ctx: click.Context, param: click.Parameter, incomplete: str
) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    runs = map(CompletionItem, complete_runs(ctx, param, incomplete))
    return [*runs] or [CompletionItem(incomplete, type="file")]


@click.command("review")
@click.argument("subject", metavar="[PATH|RUN]", required=False, shell_complete=_complete)
@blind_option
@sample_options
@name_option
@import_keywords
def command(
    subject: str | None, blind: bool, request: Request, name: str | None, options: ImportKeywords
) -> None:
    """Import a run, draw a sample and read it in the app.

    Each step is taken only if it is needed, and the app opens at the first attempt that you have
    not read. With no argument it is the run imported last.

    \b
    Examples:
      adjudicate review scan.report.jsonl
      adjudicate review nightly --blind
      adjudicate review results.json --hits all --passes 50
    """
    project = open_project()
    given = any(value for option, value in options.items() if option != "ask")
    path = Path(subject) if subject and Path(subject).exists() else None
    # A run is often named after the folder that its file is in.
    if path and (
        not path.is_dir() or given or subject not in [run.name for run in project.runs.list()]
    ):
        subject = import_for_review(project, path, name=name, keep_stored=not given, **options)
    elif subject and not project.path.exists():
        raise UserError(f"There is no file '{subject}', and no store at {project.path}.")
    elif name or given:
        raise UserError("The options for importing need a PATH, not a RUN.")
    elif subject:
        try:
            project.runs.get(subject)
        except UserError as error:
            raise UserError(f"There is no file '{subject}'. {error}") from error
    open_app(project, subject, request=request, blind=blind)


def import_for_review(project: Project, path: Path, **options: Any) -> str:
    """Say what was new, and return the name of the run to open."""
    runs = project.import_(path, **options)
    output.tell(imported([run for run in runs if run.change != "unchanged"]), aside=True)
    if len(runs) > 1:
        output.tell(
            [Remark(f"Opening the last of {len(runs)} runs. `adjudicate runs` lists them.")]
        )
    return runs[-1].name


def open_app(
    project: Project,
    run: RunName,
    queue: QueueName = "sample",
    *,
    attempts: Sequence[str] | None = None,
    request: Request | None = None,
    blind: bool = False,
) -> None:
    """Open the app on the sample, a hunt, or the given attempts."""
    if request:
        project.session(run, request=request)
    if not in_terminal():
        listing = "`adjudicate queue`" + ("" if queue == "sample" else " or this command's --json")
        raise UserError(
            f"The app needs a terminal. Without one, list attempts with {listing}, read them "
            "with `adjudicate show`, and judge them with `adjudicate label`."
        )
    from adjudicate.tui.app import ReviewApp
    from adjudicate.tui.settings import load_settings

    settings = load_settings()
    session = project.session(run, queue, attempts=attempts, blind=blind or settings.blind)
    app = ReviewApp(project, session, settings)
    app.run(mouse=settings.mouse)
    if app.return_code:
        click.get_current_context().exit(2)
    drawn = len(session.sample.draws)
    saved = f"{drawn - len(session.unread()):,} of {drawn:,} read, and saved in {project.path}."
    output.tell([Remark(f"{saved} For the figures: {session.command('summary')}")])
