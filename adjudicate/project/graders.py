"""Graders, which outlive the runs that they were made for."""

import builtins
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from adjudicate.project.base import PathName, Subject
from adjudicate.store.graders import GraderVersion

if TYPE_CHECKING:
    from adjudicate.grading.catalogue import GraderDiff, GraderExport


class Graders(Subject):
    """Every grader that has given a verdict. NAME is its current version, and NAME@N any."""

    def list(self) -> builtins.list[GraderVersion]:
        """Every version of every grader, by name and then oldest first."""
        with self._store() as store:
            return store.graders.versions()

    def show(self, grader: str) -> GraderVersion:
        """One version, with its whole definition."""
        from adjudicate.grading.names import find_version

        with self._store() as store:
            return find_version(store, grader)

    def diff(self, grader: str, other: str | None = None) -> "GraderDiff":
        """What changed from `grader` to `other` or, alone, since the version before `grader`."""
        from adjudicate.grading.catalogue import diff

        with self._store() as store:
            return diff(store, grader, other)

    def remove(self, grader: str) -> builtins.list[GraderVersion]:
        """Remove one version, or all versions of a name, with their grades in every run."""
        from adjudicate.grading.catalogue import remove

        with self._store() as store:
            return remove(store, grader)

    def export(
        self,
        grader: str,
        *,
        format: Literal["source", "promptfoo"] = "source",
        output: PathName | None = None,
    ) -> "GraderExport":
        """Checks or a judge as the file that defined them, or as promptfoo assertions.

        With `output` the text is also written there.
        """
        from adjudicate.files.writing import writing
        from adjudicate.grading.catalogue import export

        made = export(self.show(grader), format)
        if output is not None:
            with self._store() as store, writing(Path(output), store.protected_files()) as file:
                file.write(made.text)
        return made
