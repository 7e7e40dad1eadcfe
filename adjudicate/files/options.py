"""What the user said about an import. Kept light, since `--help` loads it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

FLAGS = {
    "hit": "--hit",
    "pass_": "--pass",
    "mapping": "--map",
    "constants": "--set",
    "rows": "--rows",
    "where": "--where",
    "split_by": "--split-by",
}
"""The options that only some formats take, each with its flag."""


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
    leave_out: Collection[Path] = field(default=(), compare=False, repr=False)
    """Resolved paths that are never opened when a folder is searched: the store's own."""
    ask: Callable[[str], str] | None = field(default=None, compare=False, repr=False)
    """Puts a question to the user. None where there is no terminal."""
