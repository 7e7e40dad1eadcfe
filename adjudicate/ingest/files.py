"""The files of one import, and whether they have been read before."""

import hashlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from adjudicate import importers
from adjudicate.errors import unreadable
from adjudicate.files.options import Options
from adjudicate.model import Run, digest
from adjudicate.version import VERSION

_OPTIONS_OF_FIRST_RELEASE = 9


class Files:
    def __init__(self, paths: Sequence[Path], options: Options) -> None:
        found = (file.resolve() for file in importers.files(paths) if file.is_file())
        files = [file for file in found if file not in options.leave_out]
        self.paths = list(map(str, files))
        self.content = _content(files) if files and Path("-") not in paths else ""
        """A digest of their bytes. Empty for a stream, which can be read only once."""
        self._options = options

    def digest(self, release: str = VERSION) -> str:
        """Equal only where reading the files again could give nothing new."""
        # An option that a later release added counts only if it is given.
        given = [
            f"{field.name}={value!a}"
            for number, field in enumerate(fields(self._options))
            for value in [getattr(self._options, field.name)]
            if field.repr and (value or number < _OPTIONS_OF_FIRST_RELEASE)
        ]
        reading = digest(release, f"Options({', '.join(given)})")
        return self.content and f"{self.content}:{reading}"

    def gave(self, run: Run) -> bool:
        """Whether a run came from these very bytes and options, in whichever release."""
        return bool(self.content) and run.files_digest == self.digest(run.read_by)

    def named_as_in(self, run: Run) -> bool:
        """Whether one of these has the name of one of the run's files, in any folder."""
        return not {Path(path).name for path in self.paths}.isdisjoint(
            Path(path).name for path in run.files
        )


def _content(files: Sequence[Path]) -> str:
    running = hashlib.sha256()
    for file in files:
        # Where there are several, a file's place among them may be part of what it means.
        running.update(bytes(file) if len(files) > 1 else b"")
        for part in filter(Path.is_file, (file, Path(f"{file}-wal"))):
            try:
                with part.open("rb") as content:
                    running.update(hashlib.file_digest(content, "sha256").digest())
            except OSError as error:
                raise unreadable(part, error) from error
    return running.hexdigest()
