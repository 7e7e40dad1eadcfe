"""Compressed files and zip archives."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader
from pathlib import Path, PurePosixPath

from adjudicate.errors import FileError
from adjudicate.files import limits

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

SUFFIXES = (".gz", ".bz2", ".zst", ".zstd", ".xz")
DAMAGED = (zipfile.BadZipFile, zstd.ZstdError, lzma.LZMAError, zlib.error, EOFError, OSError)
"""What unpacking damaged data raises."""

_CHUNK_BYTES = 256 * 1024
_PACKINGS: dict[str, tuple[tuple[bytes, ...], Callable[[BufferedReader], BufferedIOBase]]] = {
    "gzip": ((b"\x1f\x8b",), lambda file: gzip.GzipFile(fileobj=file)),
    "bzip2": (tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)), bz2.BZ2File),
    "Zstandard": ((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"), zstd.ZstdFile),
    "xz": ((b"\xfd7zXZ\0",), lzma.LZMAFile),
}


def packing(file: BufferedReader) -> str | None:
    """The name of the compression around a file, if it has any."""
    start = file.peek(16)
    return next((name for name, (marks, _) in _PACKINGS.items() if start.startswith(marks)), None)


def unpacked_name(path: Path) -> Path:
    """`results.csv` for `results.csv.gz`."""
    return Path(path.stem if path.suffix.lower() in SUFFIXES else path.name)


def unpacked(path: Path, file: BufferedReader) -> Iterator[bytes]:
    """A file's content in chunks, without the compression if it has any."""
    if not (name := packing(file)):
        yield from iter(lambda: file.read(_CHUNK_BYTES), b"")
        return
    size = 0
    try:
        with _PACKINGS[name][1](file) as content:
            while chunk := content.read(_CHUNK_BYTES):
                size += len(chunk)
                limits.check_unpacked(path, size, file.tell())
                yield chunk
    except DAMAGED as error:
        raise FileError(path, f"the {name} file is damaged or cut short: {error}.") from error


@contextmanager
def opened(path: Path) -> Iterator[zipfile.ZipFile]:
    """A zip archive that is within the limits."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            limits.check_unpacked(path, size, path.stat().st_size)
            yield archive
    except (*DAMAGED, ValueError) as error:
        raise FileError(path, f"the zip archive is damaged or cut short: {error}.") from error
    except RuntimeError as error:
        cause = "the zip archive has a password or an unusual compression. Unpack it."
        raise FileError(path, cause) from error


def member_names(path: Path) -> list[str]:
    """Empty for a damaged archive, of which whoever reads it will say more."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except (*DAMAGED, ValueError, RuntimeError):
        return []


def unpack(path: Path, to: Path) -> None:
    """A compressed file as a file, or a zip archive as a folder."""
    with path.open("rb") as file:
        if packing(file):
            with to.open("wb") as copy:
                copy.writelines(unpacked(path, file))
            return
    to.mkdir()
    with opened(path) as archive:
        for member in archive.infolist():
            # zipfile keeps every member inside the folder, and makes no links.
            if "__MACOSX" not in PurePosixPath(member.filename).parts:
                archive.extract(member, to)
