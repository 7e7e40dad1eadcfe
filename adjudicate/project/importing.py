"""Bringing scans in."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from adjudicate.errors import FileError, UserError
from adjudicate.files.options import ImportKeywords, Options
from adjudicate.project.arguments import PathName

if TYPE_CHECKING:
    from adjudicate.analysis.imported import ImportedRun
    from adjudicate.model.formats import InstalledFormat
    from adjudicate.project.project import Project


def import_(
    project: Project,
    *paths: PathName,
    name: str | None = None,
    question: str | None = None,
    each: bool = False,
    keep_stored: bool = False,
    **keywords: Unpack[ImportKeywords],
) -> list[ImportedRun]:
    """Add a scanner's results to the store, and return the runs that they hold.

    Several files or a folder make one run, of which either all arrives or none does. With
    `each`, every file makes a run of its name, and any that were refused are reported at the
    end by `PartlyImported`, whose `runs` are the others.

    Importing a run again changes nothing, unless its file has grown or the rule has changed.
    Under another `name`, that makes another run, as does any file with no run id of its own.
    With `keep_stored`, a file that is already stored keeps the rule that it was imported with.
    `question` says what counts as a failure, as `runs.question` does. Without it, `ask` is asked
    for that of a new run with no grader. A list of `hit` rules makes a criterion of each.
    """
    from adjudicate.analysis.imported import PartlyImported
    from adjudicate.files.paths import files
    from adjudicate.project.arrivals import ask_question, import_each, import_files
    from adjudicate.project.import_files import Wishes

    options, wishes = Options.of(**keywords), Wishes(name, question, each, keep_stored=keep_stored)
    sources = [Path(path).expanduser() for path in paths]
    if not sources:
        raise UserError("Name a file or a folder to import.")
    for source in sources:
        if source != Path("-") and not source.exists() and not each:
            raise FileError(source, "there is no such file.")
    size = sum(file.stat().st_size for file in files(sources) if file.is_file())
    with project.connections.store(create=True) as store:
        with project.connections.progress("Importing", size) as advance:
            if each:
                done, errors = import_each(store, sources, options, wishes, advance)
            else:
                done = import_files(store, sources, options, wishes, advance)
                errors = []
        if options.ask and question is None:
            ask_question(store, done, options.ask)
        runs = [run.result(store, last=run is done[-1]) for run in done]
        if options.save_to and not errors:
            from adjudicate.exchange.outputs import write

            write(store, options.save_to, options.as_saved())
    if errors:
        raise PartlyImported(runs, errors)
    return runs


def formats(project: Project) -> list[InstalledFormat]:
    """The formats that can be imported, in the order in which they are tried on a file.

    A plugin that cannot be loaded is listed too, with its `error`. No store is needed.
    """
    from adjudicate.importers.catalogue import installed

    return [each.described() for each in installed()]
