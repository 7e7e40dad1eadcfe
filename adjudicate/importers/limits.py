"""How much input is read before it is refused. Each limit is far above real use."""

from pathlib import Path

from adjudicate.errors import FileError

_MIB = 1024 * 1024

RECORD_BYTES = 128 * _MIB
"""One line, row, list item or archive member."""
NESTING = 128
"""Lists and objects inside one another. The store could not read back a depth of 200."""
UNPACKED_BYTES = 256 * _MIB
UNPACKED_RATIO = 500
"""An archive may unpack to `UNPACKED_BYTES`, or to this many times its size if that is more."""

TOO_DEEP = f"it is nested more deeply than the limit of {NESTING} levels"


def check_record(path: Path, size: int, place: str | None = None) -> None:
    if size > RECORD_BYTES:
        cause = f"a record is larger than the limit of {RECORD_BYTES // _MIB} MiB."
        raise FileError(path, cause, place)


def check_unpacked(path: Path, unpacked: int, packed: int) -> None:
    if unpacked > max(UNPACKED_BYTES, packed * UNPACKED_RATIO):
        raise FileError(
            path,
            f"it unpacks to over {UNPACKED_BYTES // _MIB} MiB and over {UNPACKED_RATIO} times "
            "its size, which is the limit for an archive.",
        )
