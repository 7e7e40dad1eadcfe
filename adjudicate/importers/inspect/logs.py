"""An Inspect log in either of its containers: a header, and samples one at a time."""

import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from adjudicate.errors import FileError
from adjudicate.files import limits
from adjudicate.files.records import MALFORMED, Records, explain, parse_json
from adjudicate.files.source import Source
from adjudicate.importers.base import Options
from adjudicate.model import Origin

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

Record = dict[str, Any]

_HEADERS = ("header.json", "_journal/start.json")
_FOLDER_SAMPLE = re.compile(r"samples/.+_epoch_\d+/sample\.json")
_JSON_HEADER = re.compile(rb'"eval"\s*:\s*\{.*?"task"\s*:', re.DOTALL)
_DAMAGED = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, RuntimeError)


@dataclass
class Log:
    source: Source
    header: Record
    """All but the samples. Its `eval` has a `task`, a `model` and a time."""

    @property
    def spec(self) -> Record:
        spec: Record = self.header["eval"]
        return spec

    @property
    def task_id(self) -> str:
        """Shared by a log, its retries and its copy in the other container."""
        return str(self.spec.get("task_id") or self.spec.get("eval_id") or self.spec["created"])

    def samples(self, records: Records) -> Iterator[tuple[str, Record]]:
        """Each with its place in the file."""
        if _is_zip(self.source):
            yield from _zipped_samples(self.source, records)
        else:
            for number, sample in enumerate(records.items("samples"), 1):
                yield f"sample {number}", sample


def is_log(source: Source) -> bool:
    head = source.head
    if not _is_zip(source):
        return head.lstrip().startswith(b"{") and b'"run_id"' in head and _has_header(head)
    # A zip's first member is named at byte 30. A cut file has no list of members to go by.
    if head.startswith((b"_journal/", b"header.json"), 30):
        return True
    if not zipfile.is_zipfile(source.path):
        return head.startswith(b"samples/", 30)
    with _archive(source) as archive:
        return any(name in _HEADERS for name in archive.namelist())


def _has_header(head: bytes) -> bool:
    return b'"eval"' in head and b'"version"' in head and _JSON_HEADER.search(head) is not None


def _is_zip(source: Source) -> bool:
    return source.head.startswith(b"PK\x03\x04")


def open_log(source: Source, options: Options) -> Log:
    with reading_header(source):
        header = _zipped_header(source) if _is_zip(source) else _plain_header(source, options)
        for key in ("task", "model", "created"):
            if not isinstance(header["eval"][key], str):
                raise TypeError(f"eval.{key} is not text")
    return Log(source, header)


@contextmanager
def reading_header(source: Source) -> Iterator[None]:
    try:
        yield
    except MALFORMED as error:
        raise FileError(source.path, f"{explain(error)}.", "header") from error


def _plain_header(source: Source, options: Options) -> Record:
    records = Records(source, options, Origin(harness="inspect", name=""))
    header = {key: records.value(key) for key in ("status", "eval", "plan")}
    # Looking for a key that is absent would read the whole file.
    key = {"success": "results", "cancelled": "results", "error": "error"}.get(header["status"])
    return header | ({key: records.value(key)} if key else {})


@contextmanager
def _archive(source: Source) -> Iterator[zipfile.ZipFile]:
    try:
        archive = zipfile.ZipFile(source.path)
    except (*_DAMAGED, ValueError) as error:
        cause = f"the archive is damaged or cut short ({error}). Copy the whole log again."
        raise FileError(source.path, cause) from error
    with archive:
        yield archive


def _member(source: Source, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    limits.check_record(source.path, member.file_size, member.filename)
    try:
        with archive.open(member) as file:
            # Asking for the stated size stops a member that understates it from unpacking in full.
            return parse_json(file.read(member.file_size + 1))
    except _DAMAGED as error:
        raise ValueError(f"it cannot be unpacked ({error})") from error


def _zipped_header(source: Source) -> Record:
    with _archive(source) as archive:
        names = archive.namelist()
        if any(map(_FOLDER_SAMPLE.fullmatch, names)):
            raise FileError(
                source.path,
                "this log keeps each sample as a folder of parts, which cannot be read. "
                "Import the log that it was converted from.",
            )
        name = next((each for each in _HEADERS if each in names), _HEADERS[0])
        if name not in names:
            raise KeyError(name)
        header: Record = _member(source, archive, archive.getinfo(name))
        return {"status": "started", **header}


def _zipped_samples(source: Source, records: Records) -> Iterator[tuple[str, Record]]:
    with _archive(source) as archive:
        # A trial that was run again is written under the same name, and the last one stands.
        members = {
            member.filename: member
            for member in archive.infolist()
            if member.filename.startswith("samples/") and member.filename.endswith(".json")
        }
        size = source.path.stat().st_size
        limits.check_unpacked(source.path, sum(each.file_size for each in members.values()), size)
        for name, member in members.items():
            try:
                sample = _member(source, archive, member)
            except ValueError as error:
                records.broken(name, error)
            else:
                yield name, sample
            source.advance(member.compress_size)
        packed = sum(member.compress_size for member in members.values())
        source.advance(max(size - packed, 0))
