"""CSV and its relatives, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from adjudicate.errors import FileError
from adjudicate.files import limits
from adjudicate.files.json_text import without_surrogates
from adjudicate.files.records import Records
from adjudicate.model.values import column_name, fold
from adjudicate.text import counted

_DELIMITERS = ",;\t|"
_ROWS_SEARCHED = 50
_ESCAPED_BYTE = re.compile(r"[\udc80-\udcff]")
_CSV_ERRORS = {
    "unexpected end of data": "a quoted value is never closed",
    "expected after": "a quote inside a quoted value is not doubled, or one is never closed",
}


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header_line: int
    padded: bool
    """Whether a space follows each delimiter, as in a file typed by hand."""


def find_layout(head: bytes, expected: Collection[str]) -> Layout:
    """The header is the row that names most expected columns or, with none, the first widest."""
    wanted = {fold(name) for name in expected}
    lines = list(io.StringIO(head.decode(errors="replace"), newline=""))
    candidates = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter)
        line = 1
        with suppress(csv.Error):
            for cells in islice(reader, _ROWS_SEARCHED):
                names = {fold(cell.strip(' "')) for cell in cells if cell.strip()}
                padded = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
                named = len(names & wanted)
                rank = (named, len(names) > 1 if named else len(names))
                candidates.append((rank, -line, Layout(delimiter, line, padded)))
                line = reader.line_num + 1
    fallback = ((0, 0), 0, Layout(",", 1, padded=False))
    return max(candidates, key=lambda each: each[:2], default=fallback)[2]


def read(records: Records, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
    csv.field_size_limit(limits.RECORD_BYTES)
    notes = records.origin.reconciliation
    with records.source.open() as file:
        lines = _Lines(records, io.TextIOWrapper(file, "utf-8", "surrogateescape", newline=""))
        if title := [line for line in islice(lines, layout.header_line - 1) if _has_text(line)]:
            notes.append(f"Left out {counted(len(title), 'line')} above the header.")
        rows = _rows(records, lines, layout)
        place, header = next(rows, ("line 1", []))
        names = _names(records, place, header)
        # Spreadsheets pad a row with empty cells, and not every row alike.
        needed = max((n for n, cell in enumerate(header, 1) if cell.strip()), default=0)
        for place, cells in rows:
            if cells == header:
                notes.append(f"Left out {place}, which repeats the header.")
            elif len(cells) >= needed and not "".join(cells[len(names) :]).strip():
                yield place, dict(zip(names, cells, strict=False))
            elif len(cells) < needed and not lines.ended_properly:
                records.cut_short(place)
            else:
                problem = f"it has {counted(len(cells), 'value')} for {len(names)} columns"
                records.broken(place, ValueError(problem))


def _has_text(line: str) -> bool:
    return bool(line.strip(f'{_DELIMITERS}" \r\n'))


def _names(records: Records, place: str, header: list[str]) -> list[str]:
    names = [column_name(cell) or f"column_{number}" for number, cell in enumerate(header, 1)]
    seen = set()
    for name in names:
        if name in seen:
            raise FileError(records.source.path, f"two columns are called '{name}'.", place)
        seen.add(name)
    return names


def _rows(records: Records, lines: "_Lines", layout: Layout) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(
        lines, delimiter=layout.delimiter, skipinitialspace=layout.padded, strict=True
    )
    width = 0
    while True:
        lines.start_record()
        try:
            cells = _decoded(next(reader), lines.record)
        except StopIteration:
            return
        except (csv.Error, UnicodeError) as error:
            # A stray quote swallows the rows after it, which must not pass for one cut short.
            swallowed = any(_is_row(line, layout, width) for line in lines.record[1:2])
            if lines.ended_properly or swallowed or not width or _is_mid_line(error):
                records.broken(lines.place(whole=True), _readable(error))
            else:
                records.cut_short(lines.place())
            continue
        if any(cell.strip(" \t\r\n\xa0\x1a") for cell in cells):
            width = width or len(cells)
            yield lines.place(), cells


def _is_row(line: str, layout: Layout, width: int) -> bool:
    return len(next(csv.reader([line], delimiter=layout.delimiter))) == width


def _is_mid_line(error: Exception) -> bool:
    return "unexpected end of data" not in str(error)


def _readable(error: Exception) -> Exception:
    if isinstance(error, csv.Error):
        causes = (cause for text, cause in _CSV_ERRORS.items() if text in str(error))
        return ValueError(next(causes, str(error)))
    return error


def _decoded(cells: list[str], lines: list[str]) -> list[str]:
    if len(lines) > 1 and all(line.endswith("\r\n") for line in lines[:-1]):
        # Where every line break is CRLF, it is how the file was saved and not what was said.
        cells = [cell.replace("\r\n", "\n") for cell in cells]
    if all(cell.isascii() or not _ESCAPED_BYTE.search(cell) for cell in cells):
        return cells
    # Lone surrogates are spelled out. Any other bad byte raises.
    texts = (cell.encode(errors="surrogateescape").decode(errors="surrogatepass") for cell in cells)
    return list(map(without_surrogates, texts))


class _Lines:
    """Feeds `csv` its lines, and keeps those of the record being read."""

    def __init__(self, records: Records, file: io.TextIOWrapper) -> None:
        self._path = records.source.path
        self._file = file
        self._number = 0
        self._size = 0
        self.record: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if not (line := self._file.readline(limits.PIECE)):
            raise StopIteration
        self._number += 1
        if len(line) == limits.PIECE:
            line = limits.rest_of_line(self._path, self._file, line, f"line {self._number}")
        self._size += len(line)
        self.record.append(line)
        if self._size > limits.RECORD_BYTES:
            limits.check_record(self._path, self._size, self.place())
        return line

    def start_record(self) -> None:
        self.record, self._size = [], 0

    @property
    def ended_properly(self) -> bool:
        return self.record[-1].endswith(("\n", "\r"))

    def place(self, *, whole: bool = False) -> str:
        first = self._number - len(self.record) + 1
        return f"line {first}" + (f" to {self._number}" if whole and first < self._number else "")
