"""Loading grades that were made elsewhere."""

from collections.abc import Callable, Iterator
from pathlib import Path

from adjudicate import importers
from adjudicate.errors import FileError
from adjudicate.grading.base import grade_from_row
from adjudicate.grading.regrade import Job
from adjudicate.model import Grade, Outcome, Run
from adjudicate.store import Store


class FileJob(Job):
    """A file's grades, all checked before any is saved. Further files may add to a name."""

    def __init__(self, store: Store, run: Run, name: str, path: Path) -> None:
        super().__init__(store, run, name, {"kind": "file"})
        self._path = path
        self._new: dict[str, Grade] = {}
        for place, attempt_id, grade in self._rows():
            stored = self._stored(attempt_id)
            if self._new.get(attempt_id, grade) != grade:
                raise FileError(path, "an earlier row grades the same attempt otherwise.", place)
            if stored is None or (stored.verdict is Outcome.NOT_MEASURED and stored != grade):
                self._new[attempt_id] = grade
            elif stored != grade:
                advice = "Grades are never overwritten, so give this file another --name."
                raise FileError(path, f"{name} has graded this attempt otherwise. {advice}", place)

    def size(self) -> int:
        return len(self._new)

    def _grade(self, advance: Callable[[int], None]) -> None:
        while self._new:
            self._save(*self._new.popitem())
            advance(1)

    def _stored(self, attempt_id: str) -> Grade | None:
        if self._id is None:
            return None
        return next(iter(self._store.attempts.regrade(self._id, attempt_id, deciding=True)), None)

    def _rows(self) -> Iterator[tuple[str, str, Grade]]:
        rows = []
        for place, row in importers.read_rows(self._path, ("id", "outcome")):
            try:
                rows.append((place, *grade_from_row(self._name, row)))
            except ValueError as error:
                raise FileError(self._path, str(error), place) from error
        if not rows:
            raise FileError(self._path, "it holds no grades.")
        references = {reference for _, reference, _ in rows}
        ours = self._store.attempts.cell_of(self._run.snapshot, references)
        theirs = references - ours.keys()
        by_source_id = self._store.attempts.with_source_ids(theirs) if theirs else {}
        for place, reference, grade in rows:
            places = by_source_id.get(reference, ())
            ids = {each.attempt for each in places if each.run == self._run.id}
            if reference not in ours and len(ids) != 1:
                problem = "names several attempts of" if ids else "is not an attempt of"
                raise FileError(self._path, f"'{reference}' {problem} {self._run.name}.", place)
            yield place, reference if reference in ours else ids.pop(), grade
