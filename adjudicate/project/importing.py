"""Bringing scans in."""

from pathlib import Path
from typing import Unpack

from adjudicate.errors import FileError, UserError
from adjudicate.files.options import ImportKeywords, Options
from adjudicate.ingest.results import ImportedRun
from adjudicate.project.base import PathName, Subject


class Importing(Subject):
    def import_(
        self,
        *paths: PathName,
        name: str | None = None,
        keep_stored: bool = False,
        **keywords: Unpack[ImportKeywords],
    ) -> list[ImportedRun]:
        """Add a scanner's results to the store, and return the runs that they hold.

        Several files or a folder make one run. Either all of it arrives or none does. Importing
        a run again changes nothing, unless its file has grown or the rule has changed. With
        `keep_stored`, a file that is already stored keeps the rule that it was imported with.
        """
        from adjudicate.files.paths import files
        from adjudicate.ingest.importing import import_files

        options = Options.of(**keywords)
        sources = [Path(path).expanduser() for path in paths]
        if not sources:
            raise UserError("Name a file or a folder to import.")
        for source in sources:
            if source != Path("-") and not source.exists():
                raise FileError(source, "there is no such file.")
        size = sum(file.stat().st_size for file in files(sources) if file.is_file())
        with self._store(create=True) as store, self._home.progress("Importing", size) as advance:
            runs = import_files(store, sources, options, name, advance, any_reading=keep_stored)
            options.save()
            return [run.result(store) for run in runs]
