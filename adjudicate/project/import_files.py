"""The files of one import, and whether they have been read before."""

import hashlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

from adjudicate import importers
from adjudicate.errors import unreadable
from adjudicate.files.options import Options
from adjudicate.model import Run, digest
from adjudicate.model.run import FileRead
from adjudicate.store import Store
from adjudicate.version import VERSION

_OPTIONS_OF_FIRST_RELEASE = 9
_BLOCK_BYTES = 1 << 20


class Wishes(NamedTuple):
    """What the user said of the runs to be made, as opposed to how to read their files."""

    name: str | None = None
    question: str | None = None
    each: bool = False
    """This is one of several imports, whose names begin with `name`."""
    file_name: str | None = None
    """What such an import's run is called after."""
    keep_stored: bool = False
    """Files that are already stored stay as they are, whatever their options were."""


class Files:
    def __init__(self, paths: Sequence[Path], options: Options) -> None:
        found = (file.resolve() for file in importers.files(paths) if file.is_file())
        files = [file for file in found if file not in options.leave_out]
        self.read: list[FileRead] = []
        running = hashlib.sha256()
        for file in files:
            self.read.append(whole := _read(file))
            # Where there are several, a file's place among them may be part of what it means.
            running.update(bytes(file) if len(files) > 1 else b"")
            log = Path(f"{file}-wal")
            for part in (whole, _read(log)) if log.is_file() else (whole,):
                running.update(bytes.fromhex(part.sha256))
        for file in importers.files([options.join]) if options.join else ():
            running.update(bytes.fromhex(_read(file).sha256))
        self.size = sum(file.size for file in self.read)
        self.paths = {file.path for file in self.read}
        self.content = running.hexdigest() if files and Path("-") not in paths else ""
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

    def already_stored(self, store: Store, wishes: Wishes) -> Run | None:
        """The run that these very bytes gave, if reading them again would give nothing else."""
        wanted = self.content if wishes.keep_stored else self.digest()
        found = store.runs.imported_from(wanted) if wanted else []
        if wishes.each:
            return next(filter(self.are_those_of, found), None)
        named = [run for run in found if wishes.name in (None, run.name)]
        if not named and wishes.name not in store.runs.names():
            named = [run for run in found if run.origin.source_id is not None]
        return next(iter(named), None)

    def gave(self, run: Run) -> bool:
        """Whether a run came from these very bytes and options, in whichever release."""
        return bool(self.content) and run.files_digest == self.digest(run.read_by)

    def among(self, sources: Sequence[Path]) -> list[FileRead]:
        """Those that a run was read from, without the notes and exports that lay beside them."""
        wanted = {source.resolve() for source in sources}
        paths = ((file, Path(file.path)) for file in self.read)
        return [file for file, path in paths if not wanted.isdisjoint([path, *path.parents])]

    def in_place_of(self, run: Run) -> bool:
        """Whether one of these is where one of the run's files was."""
        return not self.paths.isdisjoint(run.files)

    def are_those_of(self, run: Run) -> bool:
        """Whether these are the run's files in their place, or moved with nothing changed."""
        if self.in_place_of(run):
            return True
        names = {Path(path).name for path in self.paths}
        moved = (Path(path).name in names and not Path(path).exists() for path in run.files)
        return self.gave(run) and any(moved)

    def finish(self, earlier: FileRead) -> bool:
        """Whether one of these is that file, gone on from the middle of a line."""
        return any(
            file.size > earlier.size and _cut_at(Path(file.path), earlier)
            for file in self.read
            if len(self.read) == 1 or Path(file.path).name == Path(earlier.path).name
        )


def run_from(store: Store, path: Path) -> Run | None:
    """The run that these bytes gave, under whatever options."""
    # A new file would otherwise be hashed here, and again when it is imported.
    sizes = [file.stat().st_size for file in importers.files([path]) if file.is_file()]
    if not store.runs.any_file_sized(sizes):
        return None
    files = Files([path], Options(leave_out=store.own_files()))
    return files.already_stored(store, Wishes(keep_stored=True))


def _read(path: Path) -> FileRead:
    try:
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
            return FileRead(str(path), file.tell(), sha256)
    except OSError as error:
        raise unreadable(path, error) from error


def _cut_at(path: Path, earlier: FileRead) -> bool:
    running, block = hashlib.sha256(), b""
    with path.open("rb") as file:
        for start in range(0, earlier.size, _BLOCK_BYTES):
            running.update(block := file.read(min(_BLOCK_BYTES, earlier.size - start)))
    return running.hexdigest() == earlier.sha256 and not block.endswith(b"\n")
