from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from adjudicate.cli import output
from adjudicate.cli.common import (
    complete_runs,
    in_terminal,
    open_project,
    open_store,
    store_path,
)
from adjudicate.cli.import_ import account, import_with_progress, name_option
from adjudicate.cli.import_options import import_options
from adjudicate.cli.sample import sample_options
from adjudicate.errors import UserError
from adjudicate.files.options import Options
from adjudicate.model import Run
from adjudicate.model.sample import Request
from adjudicate.project.base import RunName
from adjudicate.project.project import Project
from adjudicate.project.session import QueueName
from adjudicate.render.document import Remark
from adjudicate.store import Store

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
@import_options
def command(
    subject: str | None, blind: bool, request: Request, name: str | None, options: Options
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
    path = Path(subject) if subject and Path(subject).exists() else None
    if subject and path is None and not store_path().exists():
        raise UserError(f"There is no file '{subject}', and no store at {store_path()}.")
    given = options != Options()
    with open_store(create=path is not None) as store:
        # A run is often named after the folder that its file is in.
        if path is None or (path.is_dir() and not given and subject in store.runs.names()):
            if name or given:
                raise UserError("The options for importing need a PATH, not a RUN.")
            run = _find(store, subject)
        else:
            run = import_for_review(store, path, options, name)
    open_app(open_project(), run, request=request, blind=blind)


def _find(store: Store, subject: str | None) -> Run:
    try:
        return store.runs.find(subject)
    except UserError as error:
        if subject is None:
            raise
        raise UserError(f"There is no file '{subject}'. {error}") from error


def import_for_review(store: Store, path: Path, options: Options, name: str | None) -> Run:
    results = import_with_progress(store, [path], options, name, any_reading=options == Options())
    for result in results:
        if result.change != "unchanged":
            output.note("\n".join(account(store, result)))
    if len(results) > 1:
        output.note(f"Opening the last of {len(results)} runs. `adjudicate runs` lists them.")
    return results[-1].run


def open_app(
    project: Project | Store,
    run: RunName,
    queue: QueueName = "sample",
    *,
    attempts: Sequence[str] | None = None,
    attempt_ids: Sequence[str] | None = None,
    request: Request | None = None,
    blind: bool = False,
) -> None:
    """Open the app on the sample, a hunt, or the given attempts."""
    if isinstance(project, Store):
        project, attempts = open_project(), attempt_ids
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
