"""JSON as harnesses really write it: NaN, lone surrogates, a last line cut short."""

import json
from collections.abc import Iterator
from typing import Any

import orjson

from adjudicate.errors import FileError
from adjudicate.importers.base import Options
from adjudicate.importers.source import Source
from adjudicate.model import Origin


def parse_json(data: bytes | str) -> Any:
    """Parse one document into values that can be stored. Raises ValueError."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return _without_surrogates(json.loads(data))


def _without_surrogates(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    return value


def as_text(value: Any) -> str:
    """A string as it is, null as nothing, and anything else as JSON."""
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)


class Records:
    """Reads one source's records, and deals with the broken ones as the user asked."""

    def __init__(self, source: Source, options: Options, origin: Origin) -> None:
        self.source = source
        self.options = options
        self.origin = origin
        self._skipped = 0
        self._first_skipped = ""

    def lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """The objects of a JSON Lines file, each with its line number."""
        with self.source.open() as file:
            for number, line in enumerate(file, 1):
                if line.isspace():
                    continue
                try:
                    yield number, parse_json(line)
                except ValueError as error:
                    self.broken(f"line {number}", error)

    def items(self, path: str) -> Iterator[Any]:
        """The items of the list at a dotted path in a JSON document, one at a time."""
        yield from self.value(path) or ()

    def value(self, path: str) -> Any:
        """The value at a dotted path in a JSON document, or None."""
        with self.source.open() as file:
            value = parse_json(file.read())
        for key in filter(None, path.split(".")):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def broken(self, place: str, error: Exception) -> None:
        """Stop at a record that cannot be read, or count it if the user asked to skip those."""
        if not self.options.skip_broken:
            raise FileError(self.source.path, str(error), place) from error
        self._skipped += 1

    def finish(self) -> None:
        """Call after the last record, to add a warning about any that were skipped."""
        if self._skipped:
            self.origin.warnings.append(f"Skipped {self._skipped} broken records.")


MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)
"""What reading a record of the wrong shape raises. Catch these and call `Records.broken`."""
