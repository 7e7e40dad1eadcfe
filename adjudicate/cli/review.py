from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import click

from adjudicate.cli import output
from adjudicate.cli.browse import filter_options
from adjudicate.cli.common import complete_runs, in_terminal, open_project, run_option
from adjudicate.cli.grouped import Grouped
from adjudicate.cli.import_options import import_keywords, name_option, question_option
from adjudicate.cli.sample_options import sample_options
from adjudicate.errors import UserError
from adjudicate.files.options import ImportKeywords
from adjudicate.model.run import RunName
from adjudicate.model.sample_options import SampleOptions
from adjudicate.model.window import is_glob
from adjudicate.project.attempts import FilterKeywords
from adjudicate.project.blind import tells_outcome
from adjudicate.project.connections import is_store
from adjudicate.project.project import Project
from adjudicate.project.queues import QueueName
from adjudicate.project.session import Session
from adjudicate.render.document import Remark

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

blind_option = click.option("--blind", is_flag=True, help="Hide each grade until your label is in.")


def _complete(
    ctx: click.Context, param: click.Parameter, incomplete: str
) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    runs = map(CompletionItem, complete_runs(ctx, param, incomplete))
    return [*runs] or [CompletionItem(incomplete, type="file")]


_GROUPS = {
    "Most used": "--reads --blind --against --question --name --help",
    "Choose the sample": "--hits --passes --focus --equal --by --dates --seed --new",
    "Read until it is clear": "--until-width --until-under --most",
    "Check a fix or a grader": "--prove --recheck --grader --against-grader --wrong",
    "Read just some attempts": "--outcome --category --flag --label --issue --words --where "
    "--sort --run",
}


@click.command("review", cls=Grouped, groups=_GROUPS, rest="Say how to read a file")
@click.argument(
    "subject", metavar="[PATH|RUN|GLOB|ATTEMPT]", required=False, shell_complete=_complete
)
@blind_option
@sample_options
@click.option("--wrong", metavar="GRADER", help="Read this grader's mistakes on the dev split.")
@filter_options
@run_option
@name_option
@question_option
@import_keywords
def command(
    subject: str | None,
    blind: bool,
    sampling: SampleOptions,
    wrong: str | None,
    run: str | None,
    name: str | None,
    question: str | None,
    options: ImportKeywords,
    **filters: Unpack[FilterKeywords],
) -> None:
    """Import a run, draw a sample and read it in the app.

    Each step is taken only if it is needed, and the app opens at the first attempt that you have
    not read. With no argument it is the run imported last. PATH may be a store, such as one that
    `ask` wrote. An ATTEMPT, --wrong or a filter opens just those attempts, and draws nothing.
    --where is a filter for a RUN, and for a PATH it says which rows to import.

    \b
    Examples:
      adjudicate review scan.report.jsonl
      adjudicate review nightly --until-width 0.1 --blind
      adjudicate review 'nightly-*'
      adjudicate review after --against before
      adjudicate review --label unsure
    """
    if subject and Path(subject).is_file() and is_store(Path(subject)):
        click.get_current_context().find_root().params["db"], subject = subject, None
    project = open_project()
    if run and not subject:
        subject, run = run, None
    if options.get("where") and not (subject and Path(subject).exists()):
        filters["where"] = options.pop("where")
    if run:
        attempt: str | None = project.show(str(subject), run=run).id
    else:
        run, attempt = _find(project, subject, name, question, options)
    filtered = any(value is not None for value in filters.values())
    if sum(map(bool, (attempt, wrong, filtered, sampling != SampleOptions()))) > 1:
        raise UserError("Choose one: an ATTEMPT, --wrong, filters, or the options for a sample.")
    if attempt:
        open_app(project, run, "browse", attempts=[attempt], title="attempt", blind=blind)
    elif wrong:
        _needs_terminal("`adjudicate calibrate`")
        groups = project.mistakes(run, grader=wrong).groups
        why = {each: group.title for group in groups for each in group.attempts}
        if not why:
            raise UserError(f"{wrong} is wrong about none of the labels on the dev split.")
        open_app(project, run, "browse", attempts=why, title="mistake", blind=blind, telling=True)
    elif filtered:
        _needs_terminal("`adjudicate browse`")
        if not (found := project.matching(run, **filters)):
            raise UserError("No attempt matches.")
        telling = tells_outcome(filters)
        open_app(
            project, run, "browse", attempts=found, title="match", blind=blind, telling=telling
        )
    else:
        open_app(project, run, sampling=sampling, blind=blind)


def _find(
    project: Project,
    subject: str | None,
    name: str | None,
    question: str | None,
    options: ImportKeywords,
) -> tuple[str | None, str | None]:
    """The run that the argument stands for, imported if need be, and any one attempt of it."""
    given = any(value for option, value in options.items() if option != "ask")
    if subject and (path := Path(subject)).exists() and (given or not _is_a_run(project, subject)):
        # Far quicker than an import that would find nothing to do.
        if not (given or name or question) and (stored := project.runs.imported_from(path)):
            return stored, None
        wishes = {"name": name, "question": question, "keep_stored": not given}
        return _import(project, path, **wishes, **options), None
    if subject and not project.path.exists():
        raise UserError(f"There is no file '{subject}', and no store at {project.path}.")
    if name or given:
        raise UserError("The options for importing need a PATH, not a RUN.")
    if question:
        raise UserError("--question goes with a PATH. For a stored run, use `runs question`.")
    try:
        return subject and project.runs.get(subject).name, None
    except UserError as no_run:
        if is_glob(subject):
            return subject, None
        try:
            shown = project.show(str(subject))
        except UserError as no_attempt:
            raise UserError(f"There is no file '{subject}'. {no_run} {no_attempt}") from no_run
        return shown.run, shown.id


def _is_a_run(project: Project, subject: str) -> bool:
    """A run is often named after the folder that its file is in, yet is not the whole folder."""
    if not ((folder := Path(subject).resolve()).is_dir() and subject in project.runs.names()):
        return False
    files = project.runs.get(subject).files
    return len(files) < 2 or not all(Path(file).is_relative_to(folder) for file in files)


def _import(project: Project, path: Path, **options: Any) -> str:
    """Say what was new, and return the name of the run to open."""
    from adjudicate.views.importing import imported  # It loads the audit.

    runs = project.import_(path, **options)
    output.tell(
        imported([run for run in runs if run.change != "unchanged" or run.restated]), aside=True
    )
    if len(runs) > 1:
        _remark(f"Opening the last of {len(runs)} runs. `adjudicate runs` lists them.")
    return runs[-1].name


def open_app(
    project: Project,
    run: RunName,
    queue: QueueName = "sample",
    *,
    attempts: Sequence[str] | Mapping[str, str] | None = None,
    title: str = "",
    sampling: SampleOptions | None = None,
    blind: bool = False,
    telling: bool = False,
) -> None:
    """Open the app on a draw, a hunt, or some attempts, which may each come with a reason."""
    from adjudicate.tui.settings import load_settings

    settings = load_settings()
    blind |= settings.blind
    ids = None if attempts is None else list(attempts)
    session = project.session(
        run, queue, attempts=ids, title=title, options=sampling, blind=blind, telling=telling
    )
    _needs_terminal("`adjudicate queue`" + " or this command's --json" * (queue != "sample"))
    from adjudicate.tui.app import ReviewApp

    if isinstance(attempts, Mapping):
        session.queue.why = dict(attempts)
    app = ReviewApp(project, session, settings)
    app.run(mouse=settings.mouse)
    if app.return_code:
        click.get_current_context().exit(max(app.return_code, 2))
    _remark(_parting(project, app.session))


def _parting(project: Project, session: Session) -> str:
    if session.sample is None:
        return f"Your work is saved in {project.path}."
    drawn = len(session.sample.queue) // session.sample_queue.step
    saved = f"{drawn - session.count_unread():,} of {drawn:,} read, and saved in {project.path}."
    if session.asked:
        return f"{saved} Send that file back to {session.asked.asker}."
    return f"{saved} For the figures: {session.command_for_figures()}"


def _needs_terminal(listing: str) -> None:
    if not in_terminal():
        raise UserError(
            f"The app needs a terminal. Without one, list attempts with {listing}, read them "
            "with `adjudicate show`, and judge them with `adjudicate label`."
        )


def _remark(text: str) -> None:
    output.tell([Remark(text)])
