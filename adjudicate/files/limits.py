"""How much input is read before it is refused. All that is within the limits fits in 2 GB."""

from pathlib import Path
from typing import IO, AnyStr

from adjudicate.errors import FileError

_MIB = 1024 * 1024

RECORD_BYTES = 32 * _MIB
"""One line, row, list item or archive member."""
VALUES = 1_000_000
"""In one record. A value of three bytes can take a kilobyte once it is read."""
HELD_BYTES = 256 * _MIB
"""What must be held whole: all the text of a workbook, or all the steps of a trace."""
NESTING = 128
"""Lists and objects inside one another. The store could not read back a depth of 200."""
UNPACKED_BYTES = 256 * _MIB
UNPACKED_RATIO = 500
"""An archive may unpack to `UNPACKED_BYTES`, or to this many times its size if that is more."""

PIECE = _MIB
"""How much is read at a time."""

TOO_DEEP = f"it is nested more deeply than the limit of {NESTING} levels"
TOO_MANY = f"it has more than the limit of {VALUES:,} values"


def check_record(path: Path, size: int, place: str | None = None) -> None:
    if size > RECORD_BYTES:
        cause = f"a record is larger than the limit of {RECORD_BYTES // _MIB} MiB."
        raise FileError(path, cause, place)


def check_held(path: Path, size: int, place: str, advice: str = "Save it as CSV.") -> None:
    if size > HELD_BYTES:
        cause = f"this is larger than the limit of {HELD_BYTES // _MIB} MiB. {advice}"
        raise FileError(path, cause, place)


def rest_of_line(path: Path, file: IO[AnyStr], start: AnyStr, place: str) -> AnyStr:
    """Finish a line whose first `PIECE` has been read. One too long is never joined together."""
    pieces, size = [start], len(start)
    while len(pieces[-1]) == PIECE and pieces[-1][-1:] not in ("\n", b"\n"):
        pieces.append(file.readline(PIECE))
        size += len(pieces[-1])
        check_record(path, size, place)
    return start[:0].join(pieces)


def check_unpacked(path: Path, unpacked: int, packed: int) -> None:
    if unpacked > max(UNPACKED_BYTES, packed * UNPACKED_RATIO):
        raise FileError(
            path,
            f"it unpacks to over {UNPACKED_BYTES // _MIB} MiB and over {UNPACKED_RATIO} times "
            "its size, which is the limit for an archive.",
        )
