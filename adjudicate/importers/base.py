"""The interface between an importer and the rest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from adjudicate.importers.source import Source
from adjudicate.model import Attempt, Origin


@dataclass(frozen=True)
class Options:
    """What the user said about how to read a file. Rules are still text here."""

    hit: str | None = None
    pass_: str | None = None
    mapping: dict[str, str] = field(default_factory=dict)
    """`--map FIELD=COLUMN`."""
    constants: dict[str, str] = field(default_factory=dict)
    """`--set FIELD=VALUE`, for what a table does not say about itself."""
    rows: str | None = None
    """`--rows PATH`: where in a JSON document the rows are."""
    where: tuple[str, ...] = ()
    """`--where RULE`: keep only the rows, evals or attacks that match every rule."""
    split_by: str | None = None
    """`--split-by KEY`: make one run of each campaign in a database."""
    encoding: str | None = None
    skip_broken: bool = False
    """Skip and count the records that cannot be read, rather than stop."""
    ask: Callable[[str], str] | None = field(default=None, compare=False, repr=False)
    """Puts a question to the user. None where there is no terminal."""


@dataclass
class Scan:
    """One run in a file. `origin` is complete only once `attempts` is exhausted."""

    origin: Origin
    attempts: Iterator[Attempt]


class Importer(Protocol):
    """A module that reads one format."""

    def detects(self, source: Source) -> bool:
        """Whether the content is this format, judged cheaply. Raises for a form we refuse."""

    def read(self, source: Source, options: Options) -> Iterator[Scan]:
        """Stream the runs in a source. Each is exhausted before the next is asked for."""
