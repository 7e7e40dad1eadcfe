"""`Project`, put together from its subjects."""

from pathlib import Path
from typing import Self

from adjudicate.model.progress import Progress, silently
from adjudicate.project.auditing import Auditing
from adjudicate.project.base import Home, PathName
from adjudicate.project.browsing import Browsing
from adjudicate.project.estimating import Estimating
from adjudicate.project.exporting import Exporting
from adjudicate.project.formats import Formats
from adjudicate.project.graders import Graders
from adjudicate.project.grading import Grading
from adjudicate.project.hunting import Hunting
from adjudicate.project.importing import Importing
from adjudicate.project.issues import Issues
from adjudicate.project.labelling import Labelling
from adjudicate.project.reading import Reading
from adjudicate.project.reporting import Reporting
from adjudicate.project.rulings import Rulings
from adjudicate.project.runs import Runs
from adjudicate.project.sampling import Sampling
from adjudicate.store import DEFAULT_PATH


class Project(
    Importing,
    Browsing,
    Reading,
    Sampling,
    Estimating,
    Labelling,
    Exporting,
    Auditing,
    Grading,
    Reporting,
    Hunting,
    Rulings,
    Formats,
):
    """A store, and everything that can be done with it. Any thread may use it.

    Each method has the name of its command, and returns what that command prints with `--json`.
    """

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.path = home.path
        self.runs = Runs(home)
        self.issues = Issues(home)
        self.graders = Graders(home)

    def close(self) -> None:
        """Let go of the file. Nothing waits on this: every change is saved as it is made."""
        self._home.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(
    path: PathName = DEFAULT_PATH, *, reviewer: str | None = None, progress: Progress = silently
) -> Project:
    """The project whose store is at `path`. The first import makes the file.

    `reviewer` defaults to your login name. `progress` is told of each long task.
    """
    return Project(Home(Path(path).expanduser(), reviewer, progress))
