"""A Parquet file as JSON Lines. pyarrow is large, so it is an extra."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from adjudicate.errors import FileError
from adjudicate.files import limits

_ROWS_AT_ONCE = 32
_MISSING = (
    "this is a Parquet file, which needs the parquet extra: pip install 'adjudicate[parquet]'."
)


def as_json_lines(path: Path, file: IO[bytes]) -> Iterator[bytes]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError as error:
        raise FileError(path, _MISSING) from error

    packed, size = path.stat().st_size, 0
    try:
        table = parquet.ParquetFile(file, buffer_size=limits.PIECE, pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        limits.check_unpacked(path, sum(group.total_byte_size for group in groups), packed)
        for batch in table.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            limits.check_held(path, batch.nbytes, f"{_ROWS_AT_ONCE} rows together")
            lines = b"".join(map(_line, batch.to_pylist()))
            limits.check_unpacked(path, size := size + len(lines), packed)
            yield lines
    except (ArrowException, OSError, ValueError, TypeError) as error:
        raise FileError(path, f"the Parquet file is damaged or cut short: {error}") from error


def _line(row: dict[str, Any]) -> bytes:
    return orjson.dumps(row, default=_as_text, option=orjson.OPT_APPEND_NEWLINE)


def _as_text(value: Any) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
