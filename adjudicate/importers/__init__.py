"""One module per format, behind one streaming interface. Formats are told apart by content.

Nothing heavy is loaded until a file is read.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adjudicate.files.options import Options
from adjudicate.files.paths import files

if TYPE_CHECKING:
    from adjudicate.importers.base import Scan

__all__ = ["Options", "files", "read", "read_rows"]


def read(
    paths: Sequence[Path],
    options: Options | None = None,
    advance: Callable[[int], None] = lambda _: None,
) -> Iterator["Scan"]:
    """The runs in some files. Several files make one run; one database may hold several."""
    from adjudicate.importers import registry

    return registry.read(paths, options or Options(), advance)


def read_rows(
    path: Path,
    expected: Collection[str] = (),
    *,
    encoding: str | None = None,
    warn: Callable[[str], None] | None = None,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The rows of a table that may have been through a spreadsheet, each with its place.

    Column names come in lower case with underscores; values come as they are, spaces included.
    The `expected` columns tell the header from a title above it. With no `warn` to report it
    to, a last line that is cut short is an error.
    """
    from adjudicate.files import rows

    return rows.read_rows(path, expected, encoding, warn)
